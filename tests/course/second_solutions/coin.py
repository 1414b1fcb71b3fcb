# %% fair-answer
from fractions import Fraction
from math import comb

likelihood_fair = Fraction(comb(10, 4), 2**10)


# %% coin-likelihood-answer
def coin_likelihood(p, heads, tails):
    return stats.beta.pdf(p, heads + 1, tails + 1) / (heads + tails + 1)


# %% profile-answer
fig_profile, ax_profile = plt.subplots()
hundredths = [step / 100 for step in range(101)]
plt.plot(hundredths, [coin_likelihood(p, 4, 6) for p in hundredths], ".-")
plt.fill_between(hundredths, coin_likelihood(hundredths, 4, 6), alpha=0.2)
p_mle = Fraction(4, 10)
plt.axvline(float(p_mle), linestyle=":")
plt.xlabel("p")
plt.ylabel("L(p)")


# %% ratio-interval-answer
def ratio_interval(heads, tails):
    """Search the coarsest grid that the question allows."""
    peak = coin_likelihood(heads / (heads + tails), heads, tails)
    kept = [p for p in hundredths if coin_likelihood(p, heads, tails) / peak >= np.exp(-1.92)]
    return [kept[0], kept[-1]]


interval_10, interval_50, interval_1000 = (ratio_interval(2 * k, 3 * k) for k in (2, 10, 200))

# %% verdict-answer
intervals = {"a": interval_10, "b": interval_50, "c": interval_1000}
rules_out_fair = [letter for letter, (low, high) in intervals.items() if not low <= 0.5 <= high]


# %% update-answer
def update(a, b, heads, tails):
    return np.add([a, b], [heads, tails])


# %% flat-prior-answer
median_flat = round(stats.beta.median(5, 7), 3)
credible_flat = tuple(round(end, 3) for end in stats.beta.interval(0.95, 5, 7))

# %% other-priors-answer
from scipy.special import betaincinv

median_ordinary = round(betaincinv(54, 56, 0.5), 3)
median_heads = round(betaincinv(16, 10, 0.5), 3)
median_trick = round(betaincinv(4.5, 6.5, 0.5), 3)


# %% plot-update-answer
def plot_update(a, b, heads, tails):
    import pandas as pd

    shares = np.linspace(0, 1, 401)
    shape = coin_likelihood(shares, heads, tails)
    curves = {
        "posterior": stats.beta.pdf(shares, a + heads, b + tails),
        "likelihood": shape / (shape.sum() * shares[1]),
        "prior": stats.beta.pdf(shares, a, b),
    }
    return pd.DataFrame(curves, index=shares).plot(xlabel="p", ylabel="density")


# %% edge-mle-answer
side_counts = np.array([4, 6, 0])
three_sided_mle = (Fraction(2, 5), Fraction(3, 5), 0)
likelihood_thick = round(comb(10, 4) * 0.45**10, 4)

# %% edge-posterior-answer
posterior_alphas = (5, 7, 1)
posterior_means = [0.385, 0.538, 0.0769]
# The edge has the distribution Beta(1, 12), whose upper tail is (1 - p) ** 12.
edge_upper_bound = round(1 - 0.05 ** (1 / 12), 3)
