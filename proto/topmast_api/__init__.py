"""The gRPC contract, and a light client."""
