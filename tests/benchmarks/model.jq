# Scores of points: {host, scenario, threads, lock, model, measured, spread}, with rates in ops/s.
# A point's band is its model's rate, times and over exp(scale * spread).

def quantile(share): sort | (share * (length - 1)) as $at | .[$at | floor] + ($at - ($at | floor)) * (.[$at | ceil] - .[$at | floor]);
def percent_off: map(100 * (. - 1 | fabs)) | if length > 0 then quantile(0.5) else null end;
def mean: add / length;

# Each ratio counts both ways up, or the error would depend on the locks' names.
def ratios: [group_by([.host, .scenario, .threads])[] | .[] as $a | .[] | select(.lock != $a.lock)
	| {model: (.model / $a.model), measured: (.measured / $a.measured)}];

def ratio_error: ratios | map(.model / .measured) | percent_off;
def all_equal_error: ratios | map(1 / .measured) | percent_off;
def rate_error: map(.model / .measured) | percent_off;
def miss: .model / .measured | log | fabs;

# What the fit lowers. Each host counts alike.
def loss: group_by(.host) | map((map(miss) | mean) + (ratios | map(miss) | mean)) | mean;

# The least scale whose bands hold 4 points in 5 on every host, short of making their median width
# on any over 2.42-fold. That leaves room under the target of 2.5.
def band_scale: group_by(.host)
	| [(map(map(miss / .spread) | quantile(0.8)) | max), (2.42 | log) / 2 / (map(map(.spread) | quantile(0.5)) | max)] | min;
def percent_held: map(if miss <= .scale * .spread then 100 else 0 end) | mean;
def band_width: map(2 * .scale * .spread | exp) | quantile(0.5);

# Of the pairs whose bands are apart, how many the hardware has the other way round.
def wrong_leads: [group_by([.host, .scenario, .threads])[] | .[] as $a | .[]
	| select((.model / $a.model | log) > .scale * .spread + $a.scale * $a.spread) | .measured < $a.measured]
	| {of: length, wrong: map(select(.)) | length};
