# Writes posterior_stan.csv: the posterior of the first 40 subjects of the PBC trial, by Stan. Run it in this folder.
people <- head(read.csv("../../examples/data/pbc_subjects.csv"), 40)
seen <- subset(read.csv("../../examples/data/pbc_visits.csv"), id %in% people$id)
k <- 1:11
jacobi <- matrix(0, 12, 12)
jacobi[cbind(k, k + 1)] <- jacobi[cbind(k + 1, k)] <- k / sqrt(4 * k^2 - 1)
legendre <- eigen(jacobi)
data <- list(subjects = nrow(people), visits = nrow(seen), nodes = 12, years = people$years, death = people$death,
             drug = people$drug, who = match(seen$id, people$id), year = seen$year, y = log(seen$bilirubin),
             node = (legendre$values + 1) / 2, weight = legendre$vectors[1, ]^2)
headers <- if (dir.exists(system.file("include/boost", package = "BH"))) NULL else "/usr/include"
model <- rstan::stan_model("posterior.stan", boost_lib = headers)
kept <- c("log_lambda", "log_rho", "gamma", "alpha", "beta", "sigma", "var_intercept", "covariance", "var_time")
fit <- rstan::sampling(model, data, pars = kept, chains = 4, warmup = 500, iter = 3500, seed = 1, init_r = 0.3,
                       refresh = 0)
draws <- posterior::as_draws_array(as.array(fit)[, , 1:10])
table <- posterior::summarise_draws(draws, "mean", "mcse_mean", "sd", "mcse_sd", "rhat")
table <- data.frame(lapply(table, function(x) as.vector(unclass(x))))
write.csv(table, "posterior_stan.csv", row.names = FALSE, quote = FALSE)
