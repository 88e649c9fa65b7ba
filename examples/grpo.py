"""Trains a model with GRPO on an export, and reports mean@k and best@k before and after.

    pip install '.[train]'
    evolve export cs-data --format trl
    python examples/grpo.py exports/cs-data-trl models=openai budget.usd=20

The overrides choose the judge and cap its cost. The defaults here are sized for a laptop, to show the wiring.
"""

import argparse
from statistics import fmean

import torch
from datasets import load_dataset
from transformers import set_seed
from trl import GRPOConfig, GRPOTrainer

from evolve.app.rewards import trl_reward


def measure(trainer, rows, reward, k, tokens):
    """The mean and the best of k sampled responses, averaged over the rows."""
    set_seed(0)
    model, tokenizer, tries = trainer.model.eval(), trainer.processing_class, []
    for row in rows:
        prompt = tokenizer.apply_chat_template(
            row["prompt"], add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(model.device)
        sampled = model.generate(
            **prompt,
            do_sample=True,
            temperature=1.0,
            top_k=0,
            top_p=1.0,
            max_new_tokens=tokens,
            num_return_sequences=k,
            use_cache=True,
        )
        responses = tokenizer.batch_decode(
            sampled[:, prompt["input_ids"].shape[1] :], skip_special_tokens=True
        )
        scores = reward(completions=responses, marking=[row["marking"]] * k)
        if None not in scores:  # the judge marked them all
            tries.append(scores)
    mean, best = fmean(map(fmean, tries)), fmean(map(max, tries))
    return f"mean@{k} {mean:.3f}, best@{k} {best:.3f}, on {len(tries)} test examples"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("export", help="a folder from evolve export --format trl")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("-k", type=int, default=4, help="responses to each prompt")
    parser.add_argument("--tokens", type=int, default=256, help="in a response, at most")
    parser.add_argument("--learning-rate", type=float, default=1e-6)
    parser.add_argument("--save", metavar="FOLDER", help="for the trained model")
    options = parser.parse_intermixed_args()

    data, reward = load_dataset(options.export), trl_reward(*options.overrides)
    if data.keys() != {"train", "test"}:
        parser.error("the export needs both training and test examples: generate more")
    if any(data["train"]["simulated"]):
        print("Simulated: stand-in models made this data, so the figures mean nothing.")
    gpu = torch.cuda.is_available()
    settings = GRPOConfig(
        output_dir=options.save,
        max_steps=options.steps,
        learning_rate=options.learning_rate,
        num_generations=options.k,
        per_device_train_batch_size=options.k,
        max_completion_length=options.tokens,
        bf16=gpu,
        gradient_checkpointing=gpu,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(options.model, reward, settings, train_dataset=data["train"])
    before = measure(trainer, data["test"], reward, options.k, options.tokens)
    trainer.train()
    after = measure(trainer, data["test"], reward, options.k, options.tokens)
    print(f"Before: {before}\nAfter:  {after}")
    if options.save:
        trainer.save_model()


if __name__ == "__main__":
    main()
