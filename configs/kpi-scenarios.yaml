# Budgets for two of the example scenarios. docs/how-to/gate.md describes the format.
format: 1

checks:
  - {metric: overloaded, max: 0}

entries:
  - scenario: scenarios/resident-models.yaml
    checks:
      - {metric: camera.missed_deadlines, max: 0}
      - {metric: indexing.throughput_fps, min: 100}

  - scenario: scenarios/streaming.yaml
    checks:
      - {metric: throughput_fps, min: 2000}
