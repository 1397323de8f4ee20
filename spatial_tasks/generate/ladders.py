"""The values that rendered clips are made with at each level, which are also the options of questions about them."""

AREAS_M2 = ((10, 15, 22, 33), (11, 14, 18, 24, 31), (9, 10, 15, 22, 31, 34))
SPEEDS_M_S = ((0.25, 0.45, 0.8, 1.4), (0.3, 0.45, 0.65, 0.95, 1.4), (0.25, 0.3, 0.45, 0.7, 1.0, 1.3))
DISPLACEMENTS_M = ((1.0, 1.5, 2.3, 3.5), (1.2, 1.6, 2.1, 2.7, 3.5), (0.9, 1.0, 1.5, 2.3, 3.2, 3.5))

LINE, CORNER = "a straight line", "two straight legs at a right angle"
CIRCLE, HALF_CIRCLE, TRIANGLE, SQUARE = "a circle", "half of a circle", "a triangle", "a square"
THREE_LEGS = {
    (first, second): f"three straight legs, turning {first} and then {second}"
    for first in ("left", "right")
    for second in ("left", "right")
}
CURVES = {side: f"half of a circle, curving {side}" for side in ("left", "right")}
SHAPES = (
    (LINE, CORNER, HALF_CIRCLE, TRIANGLE),
    (LINE, CORNER, HALF_CIRCLE, CIRCLE, TRIANGLE, SQUARE),
    (*THREE_LEGS.values(), *CURVES.values()),
)
