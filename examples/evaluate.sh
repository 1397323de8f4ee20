#!/usr/bin/env bash
# Evaluates a study into one folder: two baselines, and a tuned model at three checkpoints. The last checkpoint is
# sampled with three seeds, and is also asked without the images.
#
#     examples/evaluate.sh http://localhost:8000/v1 runs
#
# The address is that of an OpenAI-compatible server, such as vLLM, that serves the models under the names below.
set -euo pipefail
url=$1 runs=$2
tasks=${TASKS:-spatialscore_hard,mmsi,spatialmqa,sibench_mini}

evaluate() {  # MODEL SEED TASKS
    lmms_eval --model openai --model_args "model=$1,base_url=$url,api_key=${OPENAI_API_KEY:-none}" \
        --tasks "$3" --seed "$2" --gen_kwargs temperature=0.7 --log_samples --output_path "$runs/$1-$2"
}

for model in small base tuned-step200 tuned-step400; do
    evaluate "$model" 1 "$tasks"
done
evaluate tuned-step600 1 "$tasks,${tasks//,/_blind,}_blind"
evaluate tuned-step600 2 "$tasks"
evaluate tuned-step600 3 "$tasks"
