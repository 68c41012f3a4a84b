"""The report of `engine-eval ask`: its fields, its verdict, and how it is shown and compared."""
