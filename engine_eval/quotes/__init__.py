"""`engine-eval quotes`: checks the quotations in a report against the documents that it
rests on.
"""
