from ottermark.auditing.equivalence import differences
from ottermark.auditing.mutants import mutants
from ottermark.auditing.probes.records import Reading


def sources(source, lines=(1,)):
    return {mutant.source for mutant in mutants(source, lines)}


def test_operators_constants_arguments_and_terms_are_changed():
    assert sources("θ = f(a, b) - 2  # é") == {
        f"θ = {changed}  # é"
        for changed in ("f(a, b) + 2", "f(a, b)", "2 - f(a, b)", "f(b, a) - 2", "f(a, b) - 3")
    }


def test_each_step_of_cleaning_is_left_out():
    assert sources("n = t.dropna().who.str.strip().str.title()") == {
        "n = t.who.str.strip().str.title()",
        "n = t.dropna().who.str.title()",
        "n = t.dropna().who.str.strip()",
    }
    assert sources("plt.title('Fit')") == set()


def test_brackets_keep_the_change_to_one_place():
    assert "y = 1 / (a * b)" in sources("y = 1 / a ** b")


def test_only_the_lines_that_the_student_writes_are_changed():
    assert sources("%matplotlib inline\nn = 1\nm = 2", [3]) == {"%matplotlib inline\nn = 1\nm = 3"}


def test_seeds_messages_and_styles_are_left_alone():
    for line in ("rng = np.random.default_rng(3)", "print(a + 1)", "ax.set_xlim(0, 1)", "seed = 4"):
        assert sources(line) == set()
    assert sources("ax.plot(x, y, 'o', lw=2)") == {"pass", "ax.plot(y, x, 'o', lw=2)"}


def test_values_are_the_same_when_rounding_could_not_tell_them_apart():
    def differ(a, b):
        return bool(differences({"x": Reading("()", [a])}, {"x": Reading("()", [b])}))

    assert not differ(6.3661, 6.3662)
    assert differ(6.36, 6.38) and differ(0.0, 1e-22) and differ(float("nan"), 1.0)


def test_sorting_is_left_out_and_data_are_left_alone():
    assert "t = s" in sources("t = s.sort_values()")
    assert "t = list(s)" in sources("t = sorted(s)")
    assert not sources("t = DataFrame({'a': [1, -2, 3], 'b': [4.5, np.nan, 6]})")
    assert "t = [2, 2]" in sources("t = [1, 2]")
