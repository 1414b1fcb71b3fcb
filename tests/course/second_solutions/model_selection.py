# %% fit-by-eye-answer
theta_by_eye = [5, 1.45]
impossible_for_d = ["gamma", "exponential", "beta"]

# %% beta-likelihood-answer
import math


def nll_beta(theta, data):
    a, b = theta
    if min(a, b) <= 0 or not all(0 < value < 1 for value in data):
        return math.inf
    total = len(data) * (math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b))
    for value in data:
        total -= (a - 1) * math.log(value) + (b - 1) * math.log1p(-value)
    return total


# %% beta-fit-answer
beta_starts = [(-1, 2), (1, 1), (20, 0.5), (50, 50)]

endings = {}
for start in reversed(beta_starts):
    ending = tuple(optimize.fmin(nll_beta, start, args=(sample_a,), disp=False))
    endings[ending] = nll_beta(ending, sample_a)
    print(start, ending, endings[ending])
theta_beta = [round(parameter, 2) for parameter in min(endings, key=endings.get)]

# %% beta-surface-answer
a_grid = np.linspace(1, 3.5, 30)
b_grid = np.linspace(2, 9, 30)
drops = [0.5, 3, 10, 25, 50]

fig_surface, ax = plt.subplots()
a_mesh, b_mesh = np.meshgrid(a_grid, b_grid, indexing="ij")
drop = np.zeros_like(a_mesh)
for index in np.ndindex(drop.shape):
    drop[index] = nll_beta((a_mesh[index], b_mesh[index]), sample_a)
drop -= nll_beta(theta_beta, sample_a)
plt.contourf(a_mesh, b_mesh, drop, levels=[0, *drops], extend="max")
plt.colorbar(label="drop from the peak")
plt.scatter(*theta_beta, marker="x", color="w")
plt.xlabel("a")
plt.ylabel("b")


# %% bic-function-answer
def bic(log_likelihood, k, n):
    return -2 * (log_likelihood - k / 2 * math.log(n))


# %% reading-a-factor-answer
bayes_factor_10 = 0.239
favoured_model = 0
factor_for_favoured = 4.18
evidence_strength = "positive"

# %% best-likelihood-answer
from scipy.special import digamma


def max_log_likelihood(family, data):
    n, low, high, mean = len(data), min(data), max(data), np.mean(data)
    if family == "uniform":
        return n * math.log(1 / (high - low))
    if family == "normal":
        return -n / 2 * (1 + math.log(math.tau * np.var(data)))
    if low <= 0 or (family == "beta" and high >= 1):
        return float("-inf")
    if family == "exponential":
        return -n * (1 + math.log(mean))
    if family == "gamma":
        gap = math.log(mean) - np.log(data).mean()
        shape = optimize.brentq(lambda a: math.log(a) - digamma(a) - gap, 1e-3, 1e7)
        return stats.gamma(shape, scale=mean / shape).logpdf(data).sum()
    return -optimize.minimize(lambda logs: nll_beta(np.exp(logs), data), [0, 0], method="BFGS").fun


# %% pick-families-answer
families = ["beta", "exponential", "gamma", "normal", "uniform"]

bic_table = pd.DataFrame(index=list("ABCDE"), columns=families)
best_family = {}
for letter in "EDCBA":
    for family in families:
        fitted = max_log_likelihood(family, mystery[letter].values)
        bic_table.loc[letter, family] = round(bic(fitted, 2 - (family == "exponential"), 200), 1)
    best_family[letter] = min(families, key=bic_table.loc[letter].get)

# %% t-test-answer
t_test = stats.ttest_1samp(list(changes), popmean=0)
t_statistic = float(f"{t_test.statistic:.3g}")
p_value = float(f"{t_test.pvalue:.3g}")
p_value_meaning = "c"


# %% t-likelihood-answer
def nll_t(theta, data):
    mu, scale = theta
    if not scale > 0:
        return float("inf")
    nu = len(data) - 1
    constant = math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2) - math.log(nu * math.pi) / 2
    kernel = -(nu + 1) / 2 * np.log1p(((data - mu) / scale) ** 2 / nu)
    return -math.fsum(constant + kernel - math.log(scale))


# %% t-comparison-answer
def reweighted_fit(data, free_mean):
    """Fit by iteratively reweighted least squares, with no optimiser."""
    nu, weights = len(data) - 1, np.ones(len(data))
    for _ in range(200):
        mu = np.average(data, weights=weights) if free_mean else 0
        variance = np.mean(weights * (data - mu) ** 2)
        weights = (nu + 1) / (nu + (data - mu) ** 2 / variance)
    return [mu, math.sqrt(variance)]


theta_full = [round(parameter, 3) for parameter in reweighted_fit(changes, True)]
scale_null = round(reweighted_fit(changes, False)[1], 3)
exact_full = bic(-nll_t(theta_full, changes), 2, 10)
exact_null = bic(-nll_t([0, scale_null], changes), 1, 10)
bic_full, bic_null = round(exact_full, 1), round(exact_null, 1)
bayes_factor_full = float(f"{math.exp((exact_null - exact_full) / 2):.3g}")


# %% any-sample-answer
def factor_for_mean(data):
    null, full = (nll_t(reweighted_fit(data, free), data) for free in (False, True))
    return np.exp(null - full) / math.sqrt(len(data))
