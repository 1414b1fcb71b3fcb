# %% fixed-fraction-answer
import math
from fractions import Fraction

galaxy_evidence_1 = math.comb(50, 17) * Fraction(1, 3) ** 17 * Fraction(2, 3) ** 33


# %% prior-shape-answer
def beta_shape(spread):
    return optimize.brentq(lambda a: 1 / math.sqrt(8 * a + 4) - spread, 1e-9, 1e9)


galaxy_shape = round(beta_shape(0.1))


# %% beta-evidence-answer
def beta_evidence(shape):
    """Predict the galaxies one at a time, as from Polya's urn."""
    chance = math.comb(50, 17)
    for seen, alike in enumerate([*range(17), *range(33)]):
        chance *= (shape + alike) / (2 * shape + seen)
    return chance


galaxy_evidence_2 = float(f"{beta_evidence(galaxy_shape):.3g}")

# %% galaxy-factor-answer
galaxy_bayes_factor = round(galaxy_evidence_1 / galaxy_evidence_2, 2)
p_model_1 = round(1 / (1 + 1 / galaxy_bayes_factor), 3)

# %% factor-plot-answer
spreads = np.linspace(0.02, 0.4, 77)

fig_factor, ax = plt.subplots()
factors = pd.Series({s: galaxy_evidence_1 / beta_evidence(beta_shape(s)) for s in spreads})
factors.plot(logy=True, marker=".", xlabel="prior standard deviation", ylabel="Bayes factor")
plt.axhline(1, color="grey")

# %% least-factor-answer
kindest = optimize.minimize_scalar(
    lambda spread: galaxy_evidence_1 / beta_evidence(beta_shape(spread)), bounds=(0.02, 0.4)
)
kindest_spread, least_factor = round(kindest.x, 2), round(kindest.fun, 2)
spread_verdict = "d" if least_factor > 1 else "c"

# %% prior-draws-answer
np.random.seed(42)


def draw_prior(size):
    """The tangent of a uniform angle has the Cauchy distribution."""
    priors = (stats.norm(0, 4), stats.cauchy(), stats.norm(), stats.loguniform(0.5, 2))
    return np.array([prior.rvs(size) for prior in priors]).T


# %% many-likelihoods-answer
def log_likelihoods(draws, x, y):
    """Loop over the few points, and not over the many rows."""
    a0, a1, a2, noise = np.transpose(draws)
    total = 0
    for place, value in zip(x, y, strict=True):
        total = total + stats.norm.logpdf(value, a0 + place * (a1 + place * a2), noise)
    return total


# %% averaging-logs-answer
def log_mean_exp(logs):
    return np.logaddexp.reduce(logs) - math.log(len(logs))


# %% sampled-evidence-answer
log_evidence_parabola, log_evidence_line = (
    round(log_mean_exp(log_likelihoods(draw_prior(100_000) * keep, x, y)), 1)
    for keep in ([1, 1, 1, 1], [1, 1, 0, 1])
)

# %% curve-factor-answer
curve_bayes_factor = float(f"{math.exp(log_evidence_parabola) / math.exp(log_evidence_line):.3g}")
curve_model = ["line", "parabola"][curve_bayes_factor > 1]

# %% best-guess-answer
alice_share = Fraction(5, 8)
p_bob_map = 0.0527

# %% bayesian-answer-answer
p_bob_bayes = Fraction(4, 10) * Fraction(5, 11) * Fraction(6, 12)  # Laplace's rule, three times

# %% longest-game-answer
most_pucks = 5 + 5 + 1

# %% simulation-answer
n_games = 1_000_000

dealer = np.random.RandomState(5)
bob_shares = dealer.random_sample(n_games)
bob_shares = bob_shares[dealer.binomial(8, bob_shares) == 3]
n_kept = bob_shares.size
# Bob wins if Alice's next point would come only after three more of his.
p_bob_simulated = round(np.count_nonzero(dealer.geometric(1 - bob_shares) > 3) / n_kept, 4)
