"""Make recipes that rerun the three papers, and the code that they share."""
