"""What the reports of all evaluations share: the envelope, the verdict, comparing, JUnit and the
page.
"""
