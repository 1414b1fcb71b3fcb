# %% data-plot-answer
def data_plot(x=None, y=None, yerr=None):
    plt.figure()
    plt.xlabel("x")
    plt.ylabel("y")
    if x is not None:
        plt.scatter(x, y, color="k")
    if yerr is not None:
        plt.vlines(x, np.subtract(y, yerr), np.add(y, yerr), color="k")
    return plt.gca()


# %% make-data-answer
def make_data(n):
    generator = np.random.default_rng(seed=2009)
    places = [10 * generator.random() for _ in range(n)]
    values = [6.626 + 3.14 * place + 3 * generator.standard_normal() for place in places]
    return np.array(places), np.array(values), np.array([3] * n)


# %% plot-data-answer
x, y, sigma = make_data(n=15)
ax_data = data_plot(yerr=sigma, y=y, x=x)
plt.show()


# %% model-answer
def model(theta, x):
    return np.polynomial.Polynomial(theta)(x)


# %% prob-answer
import math


@np.vectorize
def prob(x, mu, sigma):
    return math.exp(-((x - mu) ** 2) / (2 * sigma**2)) / math.sqrt(math.tau * sigma**2)


# %% likelihood-answer
def likelihood(theta, y, sigma, x):
    product = 1
    for i in range(len(y)):
        product *= prob(y[i], theta[0] + theta[1] * x[i], sigma[i])
    return product


likelihood_true = float(f"{likelihood(theta_true, y, sigma, x):.3g}")

# %% more-points-answer
experiments = [make_data(size) for size in (100, 200, 300)]
likelihoods_by_size = [likelihood(theta_true, ys, errors, xs) for xs, ys, errors in experiments]

# %% last-value-answer
last_value_reason = "c"


# %% lnl-answer
def lnl(theta, y, sigma, x):
    """Leave out the term in 2 pi, but keep the one in sigma."""
    total = 0
    for value, error, height in zip(y, sigma, model(theta, x), strict=True):
        total -= math.log(error) + ((value - height) / error) ** 2 / 2
    return total


lnls_by_size = [round(lnl(theta_true, ys, errors, xs)) for xs, ys, errors in experiments]


# %% nll-answer
def nll(theta, y, sigma, x):
    """Leave out both constant terms."""
    misses = (y - model(theta, x)) / sigma
    return misses @ misses / 2


# %% fit-answer
search = optimize.minimize(lambda theta: nll(theta, y, sigma, x), (-20, 40), method="Powell")
theta_mle = np.array([float(f"{parameter:.3g}") for parameter in search.x])

# %% plot-lines-answer
ax_lines = data_plot(x, y, sigma)
for name, (intercept, slope) in {"fitted": theta_mle, "true": theta_true}.items():
    plt.plot([0, 10], [intercept, intercept + 10 * slope], label=name)
plt.legend()

# %% goodness-answer
chi_squared = float(f"{2 * nll(theta_mle, y, sigma, x):.3g}")
degrees_of_freedom = 13.0
tail_probability = float(f"{1 - stats.chi2(degrees_of_freedom).cdf(chi_squared):.3g}")
