"""SigLIP on ONNX Runtime: getting the weights, writing the graph, running it."""
