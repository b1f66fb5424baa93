# Writes posterior_diagnostics.csv with R's posterior and loo, for draws that the tests can make again.
state <- 1
uniform <- function() (state <<- (state * 16807) %% 2147483647) / 2147483647

# Four autoregressive chains of odd length, with skewed steps, offsets and repeated values.
chains <- function(memory, offset) {
  sapply(1:4, function(chain) {
    x <- 0
    sapply(1:251, function(draw) {
      if (uniform() < 0.8) x <<- memory * x - log(uniform())
      x + offset * chain
    })
  })
}
rows <- list()
for (case in list(c(-0.4, 0), c(0.5, 0), c(0.9, 1))) {
  x <- chains(case[1], case[2])
  rows[[length(rows) + 1]] <- c(posterior::rhat(x), posterior::ess_bulk(x), posterior::ess_tail(x))
}

# The weights of subject j have a Pareto tail of shape j / 5.
log_likelihood <- sapply(1:5, function(j) replicate(1000, log(uniform()) * j / 5))
waic <- suppressWarnings(loo::waic(log_likelihood))$estimates
loo <- suppressWarnings(loo::loo(log_likelihood, r_eff = rep(1, 5)))
values <- c(unlist(rows), waic[1, ], waic[2, 1], loo$estimates[1, ], loo$estimates[2, 1], loo$diagnostics$pareto_k)
names <- c(outer(c("r_hat", "bulk_ess", "tail_ess"), 1:3, paste0), outer(c("elpd", "se", "p"), c("_waic", "_loo"), paste0),
           paste0("pareto_k", 1:5))
write.csv(data.frame(name = names, value = values), "posterior_diagnostics.csv", row.names = FALSE, quote = FALSE)
