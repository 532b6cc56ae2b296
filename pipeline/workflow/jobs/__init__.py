"""What the rules run. A job takes the plan, its first output, its threads and its wildcards."""

JOBS = {
    "corpus": "meshes:generate_corpus",
    "shard": "shards:build_shard",
    "retry": "shards:retry_shard",
    "objects": "meshes:list_objects",
    "backgrounds": "pictures:build_backgrounds",
    "images": "pictures:build_image_set",
    "cifar": "downloads:fetch_cifar",
    "weights": "downloads:fetch_weights",
    "train": "training:train",
    "evaluate": "training:evaluate",
    "benchmark": "benchmark:run_contender",
    "analyse": "analyses:analyse",
    "scores": "results:tabulate",
    "figure": "results:draw",
    "report": "results:report",
}
"""Given as text, so that a job imports only its own libraries."""
