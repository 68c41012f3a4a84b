"""An episode adds a few facts and documents to a plot. Most set a trap, beside a true link that
looks like it.

No value but a padded host may stand on more than four pages, since five make it common in the
smallest Case.
"""
