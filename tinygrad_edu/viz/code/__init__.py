"""`to_python`: a tensor's or a model's forward and backward pass, as a program under the picture's names."""
