import os

# Set before these libraries are imported, so that none of them reports its use to anyone.
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="true", ORT_DISABLE_TELEMETRY="1")
