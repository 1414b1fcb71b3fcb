"""Sliders for fitting a distribution to a sample by eye."""

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import display
from scipy import stats

# For each family: how to make a member, and each slider's (name, least, greatest, first value).
FAMILIES = {
    "beta": (stats.beta, [("a", 0.1, 10, 1), ("b", 0.1, 10, 1)]),
    "exponential": (lambda rate: stats.expon(scale=1 / rate), [("rate", 0.1, 5, 1)]),
    "gamma": (
        lambda shape, rate: stats.gamma(shape, scale=1 / rate),
        [("shape", 0.1, 15, 1), ("rate", 0.1, 15, 1)],
    ),
    "normal": (stats.norm, [("mu", -2, 8, 0), ("sigma", 0.05, 4, 1)]),
    "uniform": (
        stats.uniform,
        [("low", -2, 6, 0), ("width", 0.1, 15, 1)],
    ),
}


def draw(data, law, stems):
    """Show a sample under a density, with the sample's log likelihood as the title."""
    margin = 0.15 * np.ptp(data)
    grid = np.linspace(data.min() - margin, data.max() + margin, 400)
    _, ax = plt.subplots(figsize=(7, 3.5))
    heights, _, _ = ax.hist(data, bins=20, density=True, color="0.85", label="sample")
    ax.plot(grid, law.pdf(grid), color="C0", label="density")
    if stems:
        ax.vlines(data, 0, law.pdf(data), color="C1", linewidth=0.5, label="stems")
    impossible = data[np.isneginf(law.logpdf(data))]
    if impossible.size:
        ax.plot(impossible, 0 * impossible, "C3x", clip_on=False, label="impossible values")
    ax.set(xlabel="value", ylabel="probability density", ylim=(0, 1.5 * heights.max()))
    ax.set_title(f"log likelihood = {law.logpdf(data).sum():.2f}")
    ax.legend(loc="upper right")
    plt.show()


def explore(samples):
    """Display the explorer for a table that has one sample in each column."""
    name = widgets.Dropdown(options=list(samples), description="sample")
    family = widgets.Dropdown(options=list(FAMILIES), description="family")
    stems = widgets.Checkbox(value=True, description="show stems")
    sliders = {
        key: [
            widgets.FloatSlider(
                first,
                min=least,
                max=greatest,
                step=0.05,
                description=label,
                continuous_update=False,
            )
            for label, least, greatest, first in parameters
        ]
        for key, (_, parameters) in FAMILIES.items()
    }
    row = widgets.HBox()
    picture = widgets.Output()

    def update(_change=None):
        row.children = sliders[family.value]
        make, _ = FAMILIES[family.value]
        law = make(*(slider.value for slider in row.children))
        with picture:
            picture.clear_output(wait=True)
            draw(samples[name.value].to_numpy(), law, stems.value)

    for control in [name, family, stems, *(each for group in sliders.values() for each in group)]:
        control.observe(update, names="value")
    display(widgets.VBox([widgets.HBox([name, family, stems]), row, picture]))
    update()
