# %% component-answer
def first_component(levels):
    """Use the covariance matrix, and take the sign opposite to the decomposition's."""
    centred = levels - np.average(levels, axis=0)
    direction = np.linalg.eigh(np.cov(levels, rowvar=False))[1][:, -1]
    if direction @ np.linalg.svd(centred)[2][0] > 0:
        direction = -direction
    return np.array([bee @ direction for bee in centred])


pc1_day1, pc1_day15 = (first_component(table.values) for table in (table_1, table_15))

# %% strips-answer
fig_strips, (ax_day1, ax_day15) = plt.subplots(2, 1, figsize=(7, 3.2), sharex=True)
fig_strips.subplots_adjust(hspace=0.5)
for panel, positions, age in ((ax_day1, pc1_day1, 1), (ax_day15, pc1_day15, 15)):
    plt.sca(panel)
    plt.scatter(sorted(positions), [age] * 16, alpha=0.6)
    plt.yticks([])
    plt.xlabel("first principal component")
    plt.ylabel(f"day {age}")

# %% gaussian-fit-answer
import math
import statistics


def gaussian_peak(values):
    return -len(values) / 2 * (1 + math.log(math.tau * statistics.pvariance(values.tolist())))


mu_15 = 0  # the columns were centred
sigma_15 = statistics.pstdev(pc1_day15.tolist())
lnl_gaussian_15 = gaussian_peak(pc1_day15)


# %% normaliser-answer
def landau_normaliser(c, d):
    """Add up trapezia, out to where the exponent has fallen to -50."""
    reach = math.sqrt(200 / (c + math.sqrt(c * c + 200 * d)))
    u = np.linspace(0, reach, 2001)
    return 2 * integrate.trapezoid(np.exp(-c * u**2 / 2 - d * u**4 / 4), u)


# %% landau-likelihood-answer
def nll_landau(theta, x):
    mu, c, d = theta
    if not (d > 0 or (d == 0 and c > 0)):
        return math.inf
    total = len(x) * math.log(landau_normaliser(c, d))
    for position in x:
        total += c * (position - mu) ** 2 / 2 + d * (position - mu) ** 4 / 4
    return total


# %% landau-fit-answer
def best_landau(values):
    endings = [
        tuple(optimize.fmin(nll_landau, start, args=(values,), xtol=1e-7, disp=False))
        for start in landau_starts(values)
    ]
    best = min(endings, key=lambda theta: nll_landau(theta, values))
    return list(best), -nll_landau(best, values)


theta_landau_15, lnl_landau_15 = best_landau(pc1_day15)

# %% fits-plot-answer
x_grid = np.linspace(-15, 15, 200)


def draw_fits(values, theta):
    plt.plot(x_grid, [math.exp(-nll_landau(theta, [place])) for place in x_grid], "--")
    plt.plot(x_grid, [statistics.NormalDist(0, np.std(values)).pdf(place) for place in x_grid])
    plt.legend(["Landau", "Gaussian"])
    plt.eventplot(values, lineoffsets=0, linelengths=0.01, colors="k")
    plt.xlabel("first principal component")
    plt.ylabel("density")


fig_fits_15 = plt.figure()
draw_fits(pc1_day15, theta_landau_15)


# %% score-function-answer
def score(log_likelihood, k, n):
    return log_likelihood - k * math.log(math.sqrt(n))


# %% select-day15-answer
def verdict(gap):
    strength = ["not strong", "strong", "very strong"][int(abs(gap) > 3) + int(abs(gap) > 5)]
    return ("landau" if gap > 0 else "gaussian"), strength


score_gap_15 = lnl_landau_15 - lnl_gaussian_15 - math.log(4)
bic_gap_15 = -2 * score_gap_15
model_15, strength_15 = verdict(score_gap_15)

# %% select-day1-answer
lnl_gaussian_1 = gaussian_peak(pc1_day1)
theta_landau_1, lnl_landau_1 = best_landau(pc1_day1)
score_gap_1 = score(lnl_landau_1, n=16, k=3) - score(lnl_gaussian_1, n=16, k=2)
model_1, strength_1 = verdict(score_gap_1)

# %% fits-plot-day1-answer
fig_fits_1 = plt.figure()
draw_fits(pc1_day1, theta_landau_1)
