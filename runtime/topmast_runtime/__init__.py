"""Serves any stage over gRPC, NATS and MinIO."""
