"""Language models behind one seam, and the history that they are given."""
