"""What the heads are told of each token, besides its id."""
