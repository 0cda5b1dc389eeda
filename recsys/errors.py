class InputError(ValueError):
    """Something that the user can put right. Its message names the cause and the remedy, and needs no traceback."""
