// The Stein-Fojo joint model of examples/curves.hpp, with weak priors. curve_peers.R samples it.
functions {
  vector log_size(vector t, vector log_start, vector shrinkage, vector growth) {
    return log_start + log(exp(-t .* shrinkage) + exp(t .* growth) - 1);
  }
}
data {
  int<lower=1> subjects;
  int<lower=1> visits;
  vector[subjects] time;
  vector[subjects] event;
  vector[subjects] treated;
  int<lower=1, upper=subjects> subject[visits];
  vector[visits] visit_time;
  vector[visits] value;
  vector[15] nodes;  // Gauss and Legendre's, on [0, 1].
  vector[15] weights;
}
parameters {
  real log_lambda;
  real log_rho;
  real gamma;
  real alpha;
  vector[3] beta;
  real<lower=0> sigma;
  vector<lower=0>[3] spread;
  cholesky_factor_corr[3] correlation;
  vector[subjects] log_start;  // The scans fix it well, so it is centred. They say less of the rates, which are not.
  matrix[subjects, 2] standard_rates;
}
model {
  matrix[subjects, 3] effects = append_col((log_start - beta[1]) / spread[1], standard_rates)
                                * diag_pre_multiply(spread, correlation)';
  vector[subjects] shrinkage = exp(beta[2] + effects[, 2]);
  vector[subjects] growth = exp(beta[3] + effects[, 3]);
  vector[subjects] level = log_lambda + log_rho + gamma * treated;
  real rho = exp(log_rho);
  log_lambda ~ normal(0, 10);
  log_rho ~ normal(0, 1);
  gamma ~ normal(0, 2);
  alpha ~ normal(0, 2);
  beta ~ normal(0, 5);
  sigma ~ normal(0, 1);
  spread ~ normal(0, 2);
  correlation ~ lkj_corr_cholesky(1);
  log_start ~ normal(beta[1], spread[1]);
  to_vector(standard_rates) ~ normal(0, 1);
  value ~ normal(log_size(visit_time, log_start[subject], shrinkage[subject], growth[subject]), sigma);
  target += dot_product(event, level + (rho - 1) * log(time) + alpha * log_size(time, log_start, shrinkage, growth));
  for (k in 1:15) {
    vector[subjects] t = time * nodes[k];
    target += -weights[k] * dot_product(time, exp(level + (rho - 1) * log(t) + alpha * log_size(t, log_start, shrinkage, growth)));
  }
}
