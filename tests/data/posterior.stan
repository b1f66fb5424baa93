// A Weibull hazard with the current value of a straight marker. Nothing is integrated out: the random effects are
// sampled, and the cumulative hazard is a Gauss-Legendre sum in t^(1/3).
data {
  int<lower=1> subjects;
  int<lower=1> visits;
  int<lower=1> nodes;
  vector[subjects] years;
  vector[subjects] death;
  vector[subjects] drug;
  int<lower=1, upper=subjects> who[visits];
  vector[visits] year;
  vector[visits] y;
  vector[nodes] node;
  vector[nodes] weight;
}
parameters {
  real log_lambda;
  real log_rho;
  real gamma;
  real alpha;
  vector[2] beta;
  real<lower=0> sigma;
  vector<lower=0>[2] spread;
  real<lower=-1, upper=1> correlation;
  vector[subjects] intercept;
  vector[subjects] standard_slope;
}
model {
  real rho = exp(log_rho);
  vector[subjects] slope = beta[2] + spread[2] * (correlation * (intercept - beta[1]) / spread[1]
                                                  + sqrt(1 - square(correlation)) * standard_slope);
  vector[subjects] level = log_lambda + gamma * drug + alpha * intercept;
  vector[subjects] rise = alpha * slope .* years;
  log_lambda ~ normal(-4, 2);
  log_rho ~ normal(0, 0.5);
  gamma ~ student_t(4, 0, 1);
  alpha ~ double_exponential(-1, 2);
  beta ~ normal(0, 2);
  sigma ~ normal(0, 1);
  spread[1] ~ student_t(3, 0, 1);
  spread[2] ~ normal(0, 0.5);
  target += 0.5 * log1m(square(correlation));  // LKJ(1.5).
  intercept ~ normal(beta[1], spread[1]);
  standard_slope ~ normal(0, 1);
  y ~ normal(intercept[who] + slope[who] .* year, sigma);
  target += dot_product(death, level + rise + log_rho + (rho - 1) * log(years));
  for (k in 1:nodes) {
    target += -3 * rho * weight[k] * node[k] ^ (3 * rho - 1) * sum(exp(level + rho * log(years) + rise * node[k] ^ 3));
  }
}
generated quantities {
  real var_intercept = square(spread[1]);
  real covariance = correlation * spread[1] * spread[2];
  real var_time = square(spread[2]);
}
