"""What a user takes away: relabelled and merged rows, datasets to train on, SSSOM and exports."""
