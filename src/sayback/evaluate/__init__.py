"""What the evaluations of all jobs share: their results, intervals and quotations."""
