"""A stand-in for the question-answering pipeline that Transformers removed."""
