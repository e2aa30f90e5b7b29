"""The checks of each lab. A module's ``TASKS`` lists them in order."""
