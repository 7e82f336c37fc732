"""Work out what each of a day's distinct frames stands for. `frames.py` leads, and `stored_answers.py` adds a store."""
