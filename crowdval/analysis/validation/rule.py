"""The figures in the rule of a verdict. A protocol states them before any rating."""

FLOOR = 0.3
"""The kappa or Spearman correlation that an interval must clear."""
LARGEST_GAP = 0.1
"""How far a model may fall short of a held-out rater. For shares of choices it is half that,
since chance there is 0.5 and not 0."""
LARGEST_BIAS = 0.05
"""As a share of the scale's length."""
ITEMS_TO_JUDGE = 20

USUAL_EPSILON = 0.1
"""The alt-test's allowance for crowd workers (Calderon, Reichart and Dror 2025)."""
