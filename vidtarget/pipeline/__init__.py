"""The steps, file to file and in memory, and the executor that runs them."""
