# Requests come at random and queue for one PE. The drivers work on one while the PE runs another.
# Try --set models.classifier.rate_hz=30000, which is more than the PE can serve.
format: 1
duration_ms: 100
warm_up_ms: 10
seed: 1

devices:
  npu: {config: 4000}

models:
  classifier:
    blob: ../../traces/tiny-cnn.4000.blob
    requests: 4  # submitted at once; the others wait in the queue
    arrivals: poisson
    rate_hz: 15000
    deadline_us: 1000
