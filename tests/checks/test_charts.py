"""Plots of tables: seaborn, groups, dates, boxes, pies, heat maps, titles and axes."""

import functools

import matplotlib.pyplot as plt
import pytest

from judging import IMPORTS, judge

DATA = """
import matplotlib.pyplot as plt
import seaborn as sns
from sklearn.metrics import ConfusionMatrixDisplay
R = np.random.default_rng(0)
T = pd.DataFrame({"x": R.normal(9, 2, 60), "y": R.random(60), "w": R.random(60)})
T["g"], T["h"] = R.choice(["ash", "elm", "oak"], 60), R.choice(["dry", "wet"], 60)
M = T.pivot_table(index="g", columns="h", values="x")
N = T.g.value_counts()
W = pd.Series(R.random(12), pd.date_range("2026-01-31", periods=12, freq="ME"))
"""
EACH = "for g, t in T.groupby('g'): "

# Each check, with drawings that pass it and drawings that fail it. A drawing may rebind `fig`.
WAYS = {
    "shows_points(T.x, T.y).labelled()": (
        [
            "fig = sns.relplot(T, x='x', y='y', col='h')",
            "fig = sns.jointplot(T, x='x', y='y')",
            "ax.inset_axes([0, 0, 0.4, 0.4]).scatter(T.x, T.y); ax.plot([1, 2]); "
            "ax.set(xlabel='a', ylabel='b')",
        ],
        ["fig = sns.relplot(T[T.h == 'dry'], x='x', y='y')"],
    ),
    "shows_points(T.x, T.y, joined=False)": (
        [
            "sns.regplot(T, x='x', y='y', ci=None, ax=ax)",
            "ax.plot(T.x, T.y, marker='o', lw=0)",
            "ax.plot(T.x, T.y, '.'); ax.plot([T.x[0], 20], [T.y[0], 1])",
        ],
        [EACH + "ax.plot(t.x, t.y, 'o-')", "ax.scatter(T.x, T.y); ax.plot(T.x, T.y)"],
    ),
    "shows_points([1, 2, 3], [5, 3, 4], joined=True)": (
        [
            "ax.plot([1, 2, 3], [5, 3, 4], 'o--')",
            "ax.plot([5, 3, 4]); ax.set_xticks([0, 1, 2], ['1', '2', '3'])",
        ],
        ["ax.plot([1, 2, 3], [5, 3, 4], 'o')", "ax.bar([1, 2, 3], [5, 3, 4]); ax.axhline(4)"],
    ),
    "shows_points(W.index, W, alone=True)": (
        [
            "W.plot(ax=ax, marker='o'); ax.axhline(0.5)",
            "ax.plot(W); ax.fill_between(W.index, W)",
            "sns.lineplot(W, ax=ax)",
            "ax.stem(W.index, W)",
        ],
        [
            "pd.DataFrame({'a': W, 'b': 1 - W}).plot(ax=ax)",
            "ax.plot(W); ax.twinx().scatter(W.index, 9 * W)",
        ],
    ),
    "shows_points(N.index, N, alone=True)": (
        ["N.plot(ax=ax)", "ax.scatter(N.index[::-1], N[::-1])"],
        ["ax.plot(N); ax.plot(2 * N)"],
    ),
    "shows_points(T.x, T.y, alone=True)": (
        ["sns.scatterplot(T, x='x', y='y', hue='g', ax=ax)", EACH + "ax.plot(t.x, t.y, 'o')"],
        ["ax.scatter(T.x, T.y); ax.scatter(T.x, T.w)"],
    ),
    "has_axes(xticks=M.columns, yticks=M.index)": (
        [
            "sns.heatmap(M, ax=ax)",
            "ax.matshow(M); ax.set_xticks([0, 1], M.columns); ax.set_yticks([0, 1, 2], M.index)",
            "ax.matshow(M); ax.set(xticklabels=['', *M.columns], yticklabels=['', *M.index])",
            "ax.pcolormesh(M.columns, M.index, M)",
        ],
        ["ax.imshow(M)", "sns.heatmap(M, yticklabels=False, ax=ax)", "sns.heatmap(M.T, ax=ax)"],
    ),
    "has_axes(xticks=['ash', 'elm', 'oak'])": (
        ["T.boxplot('x', by='g', ax=ax)", "ax.bar(['Oak', 'Elm', 'Ash'], N); ax.invert_xaxis()"],
        [
            "sns.boxplot(T, x='g', y='x', order=['oak', 'elm', 'ash'], ax=ax)",
            "ax.bar(['ash', 'elm', 'oak', 'yew'], 1)",
        ],
    ),
    "shows_bars(N, upright=True)": (["N.plot.bar(ax=ax)"], ["N.plot.barh(ax=ax)"]),
    "shows_bars(N, upright=False)": (["sns.countplot(T, y='g', ax=ax)"], ["ax.bar(N.index, N)"]),
    "shows_boxes(T.x, by=T.g, upright=True)": (
        ["sns.boxplot(T, x='g', y='x', ax=ax)"],
        ["sns.boxplot(T, y='g', x='x', ax=ax)"],
    ),
    "shows_boxes(T.x, upright=False)": (["sns.boxplot(x=T.x, ax=ax)"], ["ax.boxplot(T.x)"]),
    "shows_heatmap(M, limits=(0, 20), colour_bar=True)": (
        [
            "sns.heatmap(M, vmin=0, vmax=20, center=9, ax=ax)",
            "im = ax.imshow(M); fig.colorbar(im, cax=ax.inset_axes([1, 0, 0.1, 1])); "
            "im.set_clim(0, 20)",
            "ax.pcolormesh(M, norm=(n := plt.Normalize(0, 20))); "
            "fig.colorbar(plt.cm.ScalarMappable(n), ax=ax)",
        ],
        [
            "sns.heatmap(M, vmin=0, ax=ax)",
            "ax.imshow(M, vmin=0, vmax=20)",
            "ax.imshow(M, vmin=0, vmax=20); fig.colorbar(plt.cm.ScalarMappable(), ax=ax)",
        ],
    ),
    "shows_points(T.x[:40], T.y[:40])": (
        ["ax.scatter(T.x[:40], T.y[:40])"],
        ["ax.scatter(T.x, T.y)"],
    ),
    "shows_points(T.x, T.y, coloured_by=T.g)": (
        [
            "sns.scatterplot(T, x='x', y='y', hue='g', ax=ax)",
            "ax.scatter(T.x, T.y, c=T.g.factorize()[0])",
            EACH + "ax.plot(t.x, t.y, 'o', mfc='none', label=g); ax.legend()",
            "ax.scatter(T.x, T.y, c='grey')\n" + EACH + "g == 'ash' or ax.scatter(t.x, t.y)",
        ],
        [
            "ax.scatter(T.x, T.y)\n" + EACH + "ax.scatter([], [], label=g); ax.legend()",
            "sns.scatterplot(T, x='x', y='y', hue='h', ax=ax)",
            EACH + "ax.scatter(t.x, t.y, c='red')",
            EACH + "ax.scatter(t.x, t.y)\nax.legend(['oak', 'elm', 'ash'])",
        ],
    ),
    "shows_points(T.x, T.y, coloured_by=T.w, sized_by=T.x)": (
        [
            "ax.scatter(T.x, T.y, T.x**2, T.w, cmap='jet')",
            "sns.scatterplot(T, x='x', y='y', hue='w', size='x', ax=ax)",
        ],
        ["ax.scatter(T.x, T.y, T.x, T.y)", "ax.scatter(T.x, T.y, c=T.w)"],
    ),
    "shows_points(T.g, T.y, coloured_by=T.h)": (
        ["sns.stripplot(T, x='g', y='y', hue='h', dodge=True, ax=ax)"],
        ["sns.stripplot(T, x='h', y='y', hue='h', ax=ax)", "sns.stripplot(T, x='g', y='y', ax=ax)"],
    ),
    "shows_points(W.index, W)": (
        [
            "W.plot(ax=ax)",
            "ax.plot(W)",
            "ax.plot(W.resample('MS').sum())",
            "sns.lineplot(W, ax=ax)",
            "W.plot.bar(ax=ax)",
            "ax.plot(W.index.astype(str), W)",
        ],
        ["ax.plot(W.values)", "W.shift(1, freq='ME').plot(ax=ax)", "W.cumsum().plot(ax=ax)"],
    ),
    "shows_points(T.x, T.y, split_by=T.h)": (
        ["fig = sns.relplot(T, x='x', y='y', row='h')"],
        [
            "fig = sns.relplot(T, x='x', y='y', col='g')",
            "sns.scatterplot(T, x='x', y='y', hue='h', ax=ax)",
        ],
    ),
    "shows_points(W.index.month_name(), W)": (
        ["W.set_axis(W.index.month_name()).plot(ax=ax)"],
        ["W.set_axis(W.index.month_name()[::-1]).plot(ax=ax)"],
    ),
    "shows_bars(W)": (
        ["W.plot.bar(ax=ax)", "ax.bar(W.index, W)", "ax.bar(W.index.strftime('%Y-%m'), W)"],
        ["W.shift(1, freq='ME').plot.bar(ax=ax)"],
    ),
    "shows_histogram(T.x)": (
        [
            "fig = sns.displot(T, x='x', col='h', stat='density')",
            "sns.histplot(T, x='x', element='step', stat='percent', ax=ax)",
            "sns.histplot(T, y='x', element='step', ax=ax)",
            "sns.histplot(T, x='x', element='poly', ax=ax)",
            "sns.histplot(T, x='x', element='step', fill=False, stat='frequency', ax=ax)",
            "sns.histplot(T, x='x', hue='g', kde=True, ax=ax)",
            "sns.histplot(T, x='x', hue='g', multiple='dodge', shrink=0.8, ax=ax)",
            "sns.histplot(T, x='x', hue='g', multiple='stack', element='step', ax=ax)",
            "ax.hist(T.x, histtype='step', orientation='horizontal')",
        ],
        ["sns.kdeplot(T, x='x', fill=True, ax=ax)", "sns.histplot(T[:40], x='x', hue='g', ax=ax)"],
    ),
    "shows_histogram(T.x, upright=True)": (
        ["ax.hist(T.x)", "ax.hist(T.x, histtype='step')", "ax.stairs(*np.histogram(T.x))"],
        [
            "ax.hist(T.x, orientation='horizontal')",
            "ax.hist(T.x, histtype='step', orientation='horizontal')",
            "ax.stairs(*np.histogram(T.x), orientation='horizontal')",
        ],
    ),
    "shows_histogram(T.x, upright=False)": (
        ["sns.histplot(T, y='x', element='step', ax=ax)"],
        ["sns.histplot(T, x='x', element='step', ax=ax)"],
    ),
    "shows_histogram(T.x[T.h == 'dry'], density=True)": (
        ["sns.histplot(T, x='x', hue='h', stat='density', ax=ax)"],
        ["sns.histplot(T, x='x', stat='density', ax=ax)", "sns.histplot(T, x='x', hue='h', ax=ax)"],
    ),
    "shows_bars(M)": (
        [
            "M.T.plot.barh(stacked=True, ax=ax)",
            "sns.barplot(T, x='g', y='x', hue='h', errorbar=None, ax=ax)",
        ],
        [
            "M.mean(axis=1).plot.bar(ax=ax)",
            "M.plot.bar(ax=ax).legend(['wet', 'dry'])",
            "M[::-1].set_axis(M.index).plot.bar(ax=ax)",
        ],
    ),
    "shows_bars(M.dry).is_sorted(descending=True)": (
        ["M.dry.nlargest(3).plot.bar(ax=ax)", "M.dry.nsmallest(3).plot.barh(ax=ax)"],
        ["M.dry.nsmallest(3).plot.bar(ax=ax)"],
    ),
    "shows_boxes(T.x, by=T.g)": (
        [
            "sns.boxplot(T, y='g', x='x', notch=True, ax=ax)",
            "T.boxplot('x', by='g', ax=ax).secondary_yaxis('right')",
            "fig = T.groupby('g')[['x']].boxplot()",
            "sns.boxplot(T, x='g', y='x', log_scale=True, ax=ax)",
            "ax.boxplot([t.x for _, t in T.groupby('g')]); ax.set_xticks([1, 2, 3], M.index)",
        ],
        [
            "sns.boxplot(T, x='h', y='x', ax=ax)",
            "sns.violinplot(T, x='g', y='x', ax=ax)",
            "ax.boxplot([t.x for _, t in T.groupby('g')]); ax.set_xticks([3, 2, 1], M.index)",
        ],
    ),
    "shows_boxes(T.x, by=T[['g', 'h']])": (
        ["sns.boxplot(T, x='g', y='x', hue='h', ax=ax)"],
        ["sns.boxplot(T, x='g', y='x', ax=ax)"],
    ),
    "shows_pie(N)": (
        [
            "N[::-1].plot.pie(ax=ax)",
            "fig = ax.pie(N, labels=N.index)",
            "ax.pie(N / 60); ax.legend(N.index)",
        ],
        ["ax.pie(N)", "ax.pie(N, labels=N.index[::-1])", "N.plot.bar(ax=ax)"],
    ),
    "shows_heatmap(M)": (
        [
            "sns.heatmap(M.iloc[::-1, ::-1], annot=True, ax=ax)",
            "fig.colorbar(ax.imshow(M))",
            "ax.pcolormesh(M)",
        ],
        ["sns.heatmap(M.T, ax=ax)", "sns.heatmap(M, yticklabels=M.index[::-1], ax=ax)"],
    ),
    "shows_heatmap(T.corr(numeric_only=True))": (
        ["sns.heatmap(T.corr(numeric_only=True), mask=np.tri(3) > 0, ax=ax)"],
        ["sns.heatmap(T.cov(numeric_only=True), ax=ax)"],
    ),
    "shows_heatmap([[1, 1], [0, 2]])": (
        ["fig = ConfusionMatrixDisplay.from_predictions([0, 0, 1, 1], [0, 1, 1, 1], ax=ax)"],
        ["fig = ConfusionMatrixDisplay.from_predictions([0, 1, 1, 1], [0, 0, 1, 1], ax=ax)"],
    ),
    "titled('rain').has_axes(yscale='log', xlim=(0, None))": (
        [
            "ax.semilogy(T.x); ax.set_title('Daily Rain', loc='left'); ax.set_xlim(0)",
            "ax.semilogy(T.x); fig.suptitle('Rain'); ax.set_xlim(0, 9)",
        ],
        [
            "ax.semilogy(T.x); ax.set(title='Sun', xlim=0)",
            "ax.semilogy(T.x); ax.set(title='Rain')",
            "ax.plot(T.x); ax.set(title='Rain', xlim=0)",
        ],
    ),
    "plot(panels=1).labelled(x='x', legend=['dry', 'wet'])": (
        ["sns.scatterplot(T, x='x', y='y', hue='h', ax=ax)"],
        [
            "sns.scatterplot(T, x='w', y='y', hue='h', ax=ax)",
            "sns.scatterplot(T, x='x', y='y', hue='g', ax=ax)",
            "ax.plot(T.x); fig.add_subplot().plot(T.y)",
        ],
    ),
}
CANVAS = "fig = plt.Figure(); ax = fig.subplots()\n"


@functools.cache
def names():
    exec(IMPORTS + DATA, found := {})
    return found


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("method", "drawing", "expected"),
    [
        (method, drawing, expected)
        for method, ways in WAYS.items()
        for expected, drawings in zip(("passed", "wrong"), ways, strict=True)
        for drawing in drawings
    ],
)
def test_a_chart_is_judged_by_what_it_shows(method, drawing, expected):
    exec(CANVAS + drawing, namespace := dict(names()))
    plt.close("all")
    verdict = judge(f"expect(fig).{method}", DATA, fig=namespace["fig"])
    assert verdict.outcome == expected, verdict


@pytest.mark.parametrize(
    ("bins", "reason"), [(12, "not the number asked for"), ((12, 30), "too few to show the shape")]
)
def test_a_histogram_with_other_bins_is_told_why(bins, reason):
    exec(CANVAS + "ax.hist(T.x)", namespace := dict(names()))
    verdict = judge(f"expect(fig).shows_histogram(T.x, bins={bins})", DATA, fig=namespace["fig"])
    assert f"has 10 bins: {reason}." in verdict.message
