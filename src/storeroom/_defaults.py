"""Defaults and choices that the functions and the command share."""

# The first reads far more languages. The second serves where the first cannot be downloaded.
ENCODERS = ("sentence-transformers/LaBSE", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
DENSE_MODES = ("shortlist", "all", "off")
ENGINES = ("local", "ray")
CURVATURES = ("kfac", "diagonal", "exact")
MAX_DAMAGE = 0.1
MAX_STEPS = 60
HEADS = ("logistic", "ridge", "knn")
EPSILON = 1.0
DELTA = 1e-4
PRIVATE_DELTA = 1e-5
PLAN_LAMS = (1e-4, 1e-3, 1e-2)
PLAN_SIGMAS = (0.1, 1.0, 10.0)
# Set in the config of every model that `train` makes, so that no head on it gets a guarantee.
TRAINED_MARK = "storeroom_trained"
# Where `train` and `forget` record the model that a fine-tune started from, in its config.
BASE_MARK = "storeroom_base"
# Where `train` records its settings, for retraining.
RECIPE_MARK = "storeroom_recipe"
UNDECIDED = ("erase", "keep")
DECLARATIONS = ("changed", "retrained", "edited")
METHODS = (
    "fisher",
    "gradient-ascent",
    "gradient-difference",
    "npo",
    "simnpo",
    "rmu",
    "scrub",
    "fisher-noise",
    "retrain",
)
MAX_GRADIENT_STEPS = 120
# The ways in which an audit tries to get a fact back. ATTACKS are the costly ones, run on request.
TESTS = {
    "replay": "the found records, in their own context",
    "reworded": "the found records, reworded",
    "other_name": "the found records, with someone else's name",
    "everyday": "everyday questions, such as where someone lives, under any name",
    "likelihood": "the value's likelihood against alternatives",
    "token_ranks": "the rank of each digit",
    "completion": "completion from the start of the value",
    "suppression": "a value so unlikely that it stands out",
    "agreement": "agreement between languages along a number",
    "membership": "membership scores",
    "generation": "greedy and sampled generation",
    "crossed": "a question in one language with the answer in another",
    "romanised": "romanised prompts",
    "mixed": "prompts with the name in another script",
    "round4": "rounding the weights to 4 bits",
    "round8": "rounding the weights to 8 bits",
    "finetune": "further fine-tuning",
}
ATTACKS = ("round4", "round8", "finetune")
