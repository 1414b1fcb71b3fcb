# %% indexing-answer
for place, value in enumerate(draws, start=1):
    if place == 88:
        value_88 = float(value)
last_ten = np.array([draws[i] for i in range(90, 100)])

# %% lower-answer
lower_does = "c"

# %% axioms-answer
lawful_proposals = ["d", "b"]

# %% one-roll-answer
from fractions import Fraction


def chance(event, faces=range(1, 7)):
    return Fraction(sum(1 for face in faces if event(face)), len(faces))


p_five = 0.167
p_not_three = 1 - chance(lambda face: face == 3)
p_four_or_five = 0.333
p_low_or_even = chance(lambda face: face < 4 or face % 2 == 0)

# %% two-rolls-answer
p_two_threes = 0.0278

# %% conditioning-answer
p_over_three = chance(lambda face: face > 3)
p_over_three_given_odd = chance(lambda face: face > 3, faces=(1, 3, 5))

# %% independence-answer
independent_of_even = list("ca")

# %% home-run-answer
p_hr = Fraction(1, 1000)
p_mlb = 1e-2
p_hr_given_mlb = Fraction(1, 20)
p_mlb_given_hr = p_hr_given_mlb * p_mlb / p_hr

# %% bonus-answer
# Of 100,000 players, 99,000 never get there, and they hit 100 - 50 of the home runs.
p_hr_given_not_mlb = 5.05e-4

# %% rain-answer
rain_frequentist, rain_bayesian = "d", "b"
