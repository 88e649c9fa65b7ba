"""The git repository of scaffolds, and the diffs between them."""
