import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from checks.answers import cases
from judging import judge, judge_after, outcome

DATA = """
X = np.array([3.0, 1.0, 7.0, 4.5, 9.0])
Y = np.array([5.0, 2.0, 3.0, 8.0, 6.5])
K = np.arange(2, 16)
P = stats.poisson.pmf(K, 4)
D = np.random.default_rng(0).normal(12, 2, 200)
def hill(x, y):
    return -((x - 1) ** 2) - 3 * (y - 2) ** 2 - x * y
"""
NAMES = {"np": np, "pd": pd, "stats": stats}
exec(DATA, NAMES)
NAMES["counts"], NAMES["edges"] = np.histogram(NAMES["D"], 12)
NAMES["t"] = np.linspace(0.1, 6, 60)
NAMES["u"], NAMES["v"] = np.meshgrid(np.linspace(-2, 3, 40), np.linspace(0, 4, 30))
NAMES["z"] = NAMES["hill"](NAMES["u"], NAMES["v"])


def verdict_on(drawing, method, **names):
    figure = Figure()
    exec(drawing, {**NAMES, "fig": figure, "ax": figure.subplots()})
    return judge(f"expect(fig).{method}", DATA, fig=figure, **names)


WAYS = {
    "shows_points(X, Y)": (
        [
            "ax.plot(X, Y, 'o')",
            "ax.scatter(X[::-1], Y[::-1]); ax.plot(t, t)",
            "ax.errorbar(X, Y, 1, fmt='none')",
            "for point in zip(X, Y): ax.plot(*point, 'x')",
            "pd.DataFrame({'x': X, 'y': Y}).plot.scatter('x', 'y', ax=ax, logy=True)",
            "fig.add_subplot(1, 2, 2).loglog(X, Y, '.')",
        ],
        [
            "ax.plot(X[1:], Y[1:], 'o')",
            "ax.plot(Y, 'o')",
            "ax.plot(X, Y + 0.2, 'o')",
            "ax.plot(X, Y, 'o', visible=False); ax.plot(t)",
        ],
    ),
    "shows_points(X, Y, yerr=0.5)": (
        [
            "ax.errorbar(X, Y, 0.5, fmt='o', capsize=3)",
            "ax.scatter(X, Y); ax.vlines(X, Y - 0.5, Y + 0.5)",
        ],
        ["ax.scatter(X, Y)", "ax.errorbar(X, Y, 0.25, fmt='o')", "ax.errorbar(X, Y, xerr=0.5)"],
    ),
    "shows_points(1, 2)": (
        ["ax.plot(1.001, 2, '*')"],
        ["ax.plot(t, 2 * t)", "ax.plot(1, 2.2, '*')"],
    ),
    "shows_curve(np.sin, over=(0.5, 5))": (
        [
            "ax.plot(t, np.sin(t))",
            "ax.plot(t[::-5], np.sin(t[::-5]))",
            "ax.scatter(t, np.sin(t))",
            "ax.semilogx(np.geomspace(0.1, 9, 70), np.sin(np.geomspace(0.1, 9, 70)))",
            "ax.fill_between(t, np.sin(t))",
            "pd.Series(np.sin(t), t).plot(ax=ax)",
        ],
        [
            "ax.plot(t, 0 * t)",
            "ax.plot(t, 1.05 * np.sin(t))",
            "ax.plot(np.sin(t))",
            "ax.plot(t[:30], np.sin(t[:30]))",
            "ax.plot(t[::19], np.sin(t[::19]))",
        ],
    ),
    "shows_curve(lambda x: 6 + 3 * x, over=(1, 9))": (
        [
            "ax.plot([0, 10], [6, 36])",
            "ax.plot(X, 6 + 3 * X)",
            "ax.axline((0, 6), slope=3); ax.set_xlim(0, 10)",
        ],
        ["ax.plot(X, X * 0 + 21)", "ax.axhline(21); ax.set_xlim(0, 10)"],
    ),
    "shows_curve(lambda x: 1.0 if 1 <= x <= 2 else 0.0, over=(0.2, 3))": (
        [
            "ax.plot([0, 1, 1, 2, 2, 3], [0, 0, 1, 1, 0, 0])",
            "ax.plot(t, stats.uniform.pdf(t, 1, 1))",
        ],
        ["ax.plot(t, stats.uniform.pdf(t, 1, 2))", "ax.plot([0, 3], [0, 0])"],
    ),
    "shows_curve(lambda x: 1e-200 * np.exp(-x), over=(1, 5), up_to_scale=True)": (
        ["ax.semilogy(t, 7 * np.exp(-t))"],
        ["ax.plot(t, 0 * t)", "ax.plot(t, -np.exp(-t))", "ax.plot(t, np.exp(-t) + 1)"],
    ),
    "shows_curve(np.log, over=(1, 5), up_to_constant=True)": (
        ["ax.plot(t, np.log(t) - 700)"],
        ["ax.plot(t, 0 * t + 1)", "ax.plot(t, 2 * np.log(t))"],
    ),
    "shows_masses(K, P)": (
        [
            "ax.bar(K, P)",
            "ax.bar(K + 0.2, P, 0.4)",
            "ax.stem(K[:10], P[:10])",
            "ax.vlines(K, 0, P)",
            "ax.step(K, P, where='mid')",
            "ax.stairs(P, np.arange(1.5, 16))",
            "ax.plot(range(30), stats.poisson.pmf(range(30), 4), 'o')",
            "pd.Series(P, K).plot.bar(ax=ax)",
            "ax.bar(K.astype(str), P)",
        ],
        ["ax.bar(K + 1, P)", "ax.bar(K, P.cumsum())", "ax.bar(K[:4], P[:4])"],
    ),
    "shows_bars({'tea': 4, 'ale': 2, 'gin': 1, 'rum': 0})": (
        [
            "ax.bar(['Ale', 'Gin', 'Tea'], [2, 1, 4])",
            "ax.barh(['tea', 'ale', 'gin', 'rum'], [4, 2, 1, 0])",
            "pd.Series({'gin': 1, 'tea': 4, 'ale': 2}).plot.barh(ax=ax)",
            "ax.bar(range(3), [4, 2, 1]); ax.set_xticks(range(3), ['tea', 'ale', 'gin'])",
            "for bar in zip(['tea', 'ale', 'gin'], [4, 2, 1]): ax.bar(*bar)",
        ],
        [
            "ax.bar(['ale', 'gin', 'tea'], [4, 2, 1])",
            "ax.bar(range(3), [4, 2, 1])",
            "ax.bar(['tea', 'ale', 'gin', 'Gin'], [4, 2, 1, 1])",
            "ax.plot(['tea', 'ale', 'gin'], [4, 2, 1])",
        ],
    ),
    "shows_bars(pd.Series([3, 5], [2025, 2026]))": (
        ["ax.bar([2025, 2026], [3, 5])", "pd.Series([5, 3], [2026, 2025]).plot.bar(ax=ax)"],
        ["ax.bar([2025, 2026], [5, 3])"],
    ),
    "shows_values(X)": (
        [
            "ax.plot(X, Y, 'o')",
            "ax.scatter(0 * X, X)",
            "ax.eventplot(X)",
            "ax.plot(X, [0.03] * 5, '|', transform=ax.get_xaxis_transform())",
            "for x in X: ax.axhline(x, xmax=0.05)",
            "for x in X: ax.axvline(x)",
        ],
        ["ax.plot(Y, 'o')", "ax.plot(X[1:], 'o')", "ax.plot(np.arange(0, 10, 0.01), '.')"],
    ),
    "shows_histogram(D, bins=(5, 30))": (
        [
            "ax.hist(D)",
            "ax.hist(D, 20, density=True, rwidth=0.8)",
            "ax.hist(D, histtype='step')",
            "ax.hist(D, histtype='stepfilled')",
            "ax.hist(D, [4, 9, 11, 12, 13, 15, 20], density=True, orientation='horizontal')",
            "ax.stairs(counts, edges)",
            "ax.step(edges[:-1], counts, where='post')",
            "ax.bar((edges[1:] + edges[:-1]) / 2, counts)",
            "pd.Series(D).plot.hist(ax=ax)",
        ],
        [
            "ax.hist(D, 3)",
            "ax.hist(D, 60, histtype='step')",
            "ax.hist(D[:150])",
            "ax.plot(D)",
            "ax.hist(D, cumulative=True)",
        ],
    ),
    "shows_histogram(D, density=True)": (["ax.hist(D, density=True)"], ["ax.hist(D)"]),
    "shows_surface(hill)": (
        [
            "ax.contour(u, v, z)",
            "ax.contour(u, v, z, levels=[-3])",
            "fig.colorbar(ax.contourf(u, v, 5 - z, 20))",
            "ax.contourf(u, v, z, [-9, -6, -3], extend='both')",
            "ax.pcolormesh(u, v, z)",
            "fig.add_subplot(projection='3d').plot_surface(u, v, z)",
            "ax.imshow(z, extent=(-2, 3, 0, 4), origin='lower')",
            "ax.imshow(z[::-1], extent=(-2, 3, 0, 4))",
        ],
        [
            "ax.contour(v, u, z)",
            "ax.pcolormesh(u, v, 0 * z)",
            "ax.contourf(u, v, 2 * z)",
            "ax.imshow(z)",
            "ax.imshow(z, extent=(-2, 3, 0, 4))",
        ],
    ),
    "labelled(legend=True)": (
        [
            "ax.plot(X, label='a'); ax.set(xlabel='x', ylabel='y'); ax.legend()",
            "ax.plot(X, label='a'); fig.supxlabel('x'); fig.supylabel('y'); fig.legend()",
        ],
        [
            "ax.plot(X, label='a'); ax.set(xlabel='x', ylabel='y')",
            "ax.plot(X, label='a'); ax.set(xlabel='x', ylabel=...); ax.legend()",
        ],
    ),
}


@pytest.mark.parametrize(("method", "drawing", "is_right"), cases(WAYS))
def test_a_plot_is_judged_by_what_it_shows(method, drawing, is_right):
    verdict = verdict_on(drawing, method)
    assert verdict.outcome == ("passed" if is_right else "wrong"), verdict


def test_an_empty_plot_is_blank_and_swapped_axes_are_named():
    assert verdict_on("", "plot()").outcome == verdict_on("", "labelled()").outcome == "blank"
    assert "swapped" in verdict_on("ax.scatter(Y, X)", "shows_points(X, Y)").mistake
    assert outcome("expect(fig).plot()", fig=3) == "wrong"


@pytest.mark.filterwarnings("ignore")
def test_no_other_artist_hides_the_data():
    clutter = """
ax.axvspan(1, 2); ax.axhline(1); ax.boxplot(D); ax.violinplot(D); ax.quiver(X, Y, X, Y)
ax.hexbin(X, Y, gridsize=3); ax.hist2d(X, Y); ax.tripcolor(X, Y, X); ax.tricontourf(X, Y, X)
ax.stackplot(X, Y, Y); ax.pcolor(z[:3, :3]); ax.pcolorfast(z); ax.imshow(np.ones((2, 2, 3)))
ax.scatter([], []); ax.plot([], [], 'o-'); ax.bar([], []); ax.errorbar([], [], []); ax.hist([])
ax.fill_between([], []); ax.fill(X, Y); ax.arrow(0, 0, 1, 1); ax.annotate('a', (1, 1))
ax.axline((1, 0), (1, 1)); ax.contour(0 * z); ax.step([1], [1]); ax.vlines([], 0, 1)
ax.plot([1, None, np.inf], 'o'); ax.errorbar(X, Y, X * np.nan); ax.set_xticks([1, 2], ['a', ''])
ax.twinx().pie(X); fig.add_subplot(projection='polar').bar(X, Y)
solid = fig.add_subplot(projection='3d')
solid.plot_surface(u, v, z); solid.scatter(X, Y, X); solid.plot(X, Y, X); solid.contour(u, v, z)
solid.bar(X, Y); solid.plot_wireframe(u, v, z)
fig.add_subplot().plot(pd.date_range('2027', periods=5), Y)
fig.add_subplot().bar(pd.date_range('2027', periods=5), Y)
ax.plot(X, Y, 'o')
"""
    verdict = verdict_on(clutter, "shows_points(X, Y)")
    assert verdict.outcome == "passed", verdict


def test_whatever_a_plotting_call_returns_stands_for_its_plot():
    figure = Figure()
    axes = figure.subplots(2)
    for value in (axes, axes[0], axes[0].plot([1, 2]), axes[0].hist([1]), (figure, axes)):
        assert outcome("expect(p).plot()", p=value) == "passed"
    axes[0].set_title("Data")
    assert outcome("expect(ax.get_title()).equals('Data')", ax=axes[0]) == "passed"


def test_a_plot_of_the_students_own_values():
    curve = "shows_curve(lambda x: theta[0] + theta[1] * x, over=(1, 5))"
    assert verdict_on("ax.plot(t, 2 + 3 * t)", curve, theta=[2, 3]).outcome == "passed"
    assert verdict_on("ax.plot(t, 0 * t)", curve, theta=[0, 0]).outcome == "wrong"
    assert verdict_on("ax.plot(t, t)", curve, theta=...).outcome == "blank"
    figure = Figure()
    figure.subplots().plot([1, 5], [5, 17])
    solution = {"fig": figure, "theta": [2, 3]}
    assert judge_after(solution, f"expect(fig).{curve}", fig=figure, theta=4).outcome == "wrong"
    assert verdict_on("ax.hist([0] * 9)", "shows_histogram(d)", d=[0] * 9).outcome == "wrong"


def test_a_curve_drawn_with_the_students_own_wrong_function_is_carried_forward():
    curve = "shows_curve(np.sin, over=(1, 5), follows_from=[g], by=lambda g: g)"
    assert "follows rightly" in verdict_on("ax.plot(t, np.cos(t))", curve, g=np.cos).message
    assert verdict_on("ax.plot(t, np.sin(t))", curve).outcome == "passed"
    assert verdict_on("ax.plot(t, 0 * t + 2)", curve, g=lambda x: 2).outcome == "wrong"


@pytest.mark.parametrize("ending", [lambda: None, plt.show, plt.close])
def test_the_plot_that_a_call_draws(ending):
    def draw(x, y, label="x"):
        plt.plot(x, y, "o")
        plt.xlabel(label)
        ending()

    check = "expect(f).drawing(X, Y, label='t').shows_points(X, Y).labelled(axes='x')"
    assert outcome(check, DATA, f=draw) == "passed"
    assert outcome(check, DATA, f=lambda *_, **__: None) == "blank"
    assert plt.get_fignums() == []
