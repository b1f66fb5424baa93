# Prints the estimates of pbc_spline in fits.csv, by R's JM, whose integrals are approximate.
suppressMessages(library(JM))
people <- read.csv("../../examples/data/pbc_subjects.csv")
visits <- read.csv("../../examples/data/pbc_visits.csv")
mixed <- lme(log(bilirubin) ~ ns(year, knots = c(1, 4), Boundary.knots = c(0, 14.2)), random = ~ year | id, data = visits)
fit <- jointModel(mixed, coxph(Surv(years, death) ~ drug, people, x = TRUE), timeVar = "year",
                  method = "weibull-PH-aGH",
                  control = list(GHk = 9, GKk = 15, iter.EM = 20, iter.qN = 1000, tol3 = 1e-12))
p <- fit$coefficients
estimates <- c(fit$logLik, p$gammas[1], log(p$sigma.t), p$alpha, p$sigma, p$gammas[2], p$betas, p$D[c(1, 2, 4)])
parameters <- c("log_likelihood", "log_lambda", "log_rho", "alpha", "sigma", "gamma[drug]", "beta[intercept]",
                paste0("beta[time", 1:3, "]"), "var[intercept]", "cov[intercept;time]", "var[time]")
write.csv(data.frame(fit = "pbc_spline", parameter = parameters, estimate = estimates), row.names = FALSE, quote = FALSE)
