# Weights & Biases. Nothing leaves the machine until online is true.
kind: wandb
online: false
entity: null
project: meterhound
group: null
name: null
job_type: train
dir: null # the run's own folder
