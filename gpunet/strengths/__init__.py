"""The model of node strengths alone, behind `DegreeCorrected`. See ``docs/strengths.md``."""
