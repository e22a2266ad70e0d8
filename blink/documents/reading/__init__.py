"""Choose the documents of a run, and read each as its publisher does."""
