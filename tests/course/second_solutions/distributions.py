# %% support-answer
family_for_meteors, family_for_seeds = "poisson", "beta"

# %% densities-answer
density_families = sorted({"uniform", "normal", "beta", "poisson"} - {"poisson"})

# %% wide-uniform-answer
from fractions import Fraction

uniform_height = Fraction(1, 10 - 2)
wider_is_lower = "b"

# %% mass-and-density-answer
import math

from scipy.integrate import quad

p_two_meteors = round(3.5**2 * math.exp(-3.5) / 2, 3)
beta_density = 2.16
p_beta_interval = quad(lambda share: 30 * share * (1 - share) ** 4, 0.1, 0.4)[0]

# %% plot-poisson-answer
meteor_counts = np.arange(13)
fig_meteors, ax_meteors = plt.subplots()
for count in range(13):
    plt.scatter(count, 3.5**count * math.exp(-3.5) / math.factorial(count), color="navy")
plt.xlabel("meteors in an hour")
plt.ylabel("probability")
plt.show()

# %% rate-and-scale-answer
scale_for_buses = Fraction(1, 4)
p_long_wait = 0.135
# The third bus comes within the hour if three or more do.
p_three_in_an_hour = 1 - sum(stats.poisson.pmf(buses, 4) for buses in (0, 1, 2))

# %% tails-answer
p_far_normal = 6.33e-5
p_far_laplace = math.exp(-4)
p_far_t = round(1 - quad(stats.t(df=3).pdf, -4, 4)[0], 4)

# %% lopsided-answer
inverse_gamma_mean = 1.67
half_cauchy_95 = round(2 * math.tan(0.95 * math.pi / 2), 1)
noncentral_t_mean = stats.nct.stats(5, 1.5, moments="m")

# %% plot-families-answer
import pandas as pd

x_families = np.arange(0, 6.01, 0.05)
fig_families, ax_families = plt.subplots()
two_densities = pd.DataFrame(index=x_families)
two_densities["Student's t"] = stats.t.pdf((x_families - 3.5) / 0.5, 2) / 0.5
two_densities["gamma"] = 4 * x_families**2 * np.exp(-2 * x_families)
two_densities.plot(ax=ax_families, xlabel="x", ylabel="density", grid=True)

# %% seed
my_seed = 31415


# %% measure-answer
def measure(n, seed):
    generator = np.random.Generator(np.random.Philox(seed))
    readings = []
    while len(readings) < n:
        readings.append(12.1 - 0.4 * generator.standard_normal())
    return np.array(readings)


many_readings = measure(seed=my_seed, n=2000)
few_readings = measure(seed=my_seed, n=10)

# %% few-histogram-answer
lengths = np.linspace(10.5, 13.7, 200)
fig_few, ax_few = plt.subplots()
bar_heights, bin_edges = np.histogram(few_readings, bins=4, density=True)
ax_few.bar(bin_edges[:-1], bar_heights, width=np.diff(bin_edges), align="edge", edgecolor="k")
eye_fit_few = (round(float(np.median(few_readings)), 1), round(float(np.ptp(few_readings)) / 3, 1))
ax_few.plot(lengths, [stats.norm(*eye_fit_few).pdf(length) for length in lengths], "r--")
ax_few.axvline(12.1, color="grey")
ax_few.set(xlabel="reading (cm)", ylabel="density (per cm)")

# %% many-histogram-answer
fig_many, ax_many = plt.subplots()
eye_fit_many = (12.1, 0.42)
plt.stairs(*np.histogram(many_readings, bins=np.linspace(10.5, 13.7, 33), density=True))
plt.plot(lengths, stats.norm.pdf(lengths, *eye_fit_many))
plt.xlabel("reading (cm)")
plt.ylabel("density (per cm)")

# %% sample-statistics-answer
import statistics

mean_few = round(statistics.fmean(few_readings), 3)
std_few = round(statistics.pstdev(few_readings.tolist()), 3)
mean_many = round(sum(many_readings) / 2000, 3)
std_many = round(pd.Series(many_readings).std(), 3)
