# Weights & Biases. Nothing leaves the machine until online is true.
# The variables are read here, so that they also hold for workers on other machines.
kind: wandb
online: false
mode: ${oc.env:WANDB_MODE,null} # offline or disabled overrules online
entity: ${oc.env:WANDB_ENTITY,null}
project: ${oc.env:WANDB_PROJECT,meterhound}
group: ${oc.env:WANDB_RUN_GROUP,null}
name: ${oc.env:WANDB_NAME,null}
job_type: ${oc.env:WANDB_JOB_TYPE,train}
dir: ${oc.env:WANDB_DIR,null} # null: the run's own folder
