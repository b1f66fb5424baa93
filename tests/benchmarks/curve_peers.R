# The Stein-Fojo joint model by TMB's Laplace fit, or by one chain of Stan's sampler, with the CPU time. Run from the top
# of the repository:
#   OPENBLAS_NUM_THREADS=1 Rscript tests/benchmarks/curve_peers.R FOLDER tmb|stan
# FOLDER has oak_subjects.csv (id, years, death, atezolizumab) and oak_visits.csv (id, year, diameter).
arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) != 2) stop("usage: curve_peers.R FOLDER tmb|stan")
people <- read.csv(file.path(arguments[1], "oak_subjects.csv"))
scans <- read.csv(file.path(arguments[1], "oak_visits.csv"))
cpu_seconds <- function(work) sum(system.time(work)[1:5 != 3])

# Fifteen Gauss-Legendre nodes, by the method of Golub and Welsch.
k <- 1:14
jacobi <- diag(0, 15)
jacobi[cbind(k + 1, k)] <- k / sqrt(4 * k^2 - 1)
rule <- eigen(jacobi, symmetric = TRUE)

data <- list(time = people$years, event = people$death, treated = people$atezolizumab,
             subject = match(scans$id, people$id), visit_time = scans$year, value = log(scans$diameter),
             nodes = (rule$values + 1) / 2, weights = rule$vectors[1, ]^2)

by_tmb <- function() {
  file.copy("tests/benchmarks/stein_fojo.tmb", file.path(tempdir(), "stein_fojo.cpp"))
  setwd(tempdir())
  cat("Compiling:", cpu_seconds(TMB::compile("stein_fojo.cpp", "-O2", framework = "TMBad", openmp = FALSE)), "s\n")
  dyn.load(TMB::dynlib("stein_fojo"))
  data$subject <- data$subject - 1L
  start <- list(log_lambda = -1, log_rho = 0, gamma = 0, alpha = 0, beta = c(4, 0, -0.5), log_sigma = -1.5,
                log_sd = rep(-0.5, 3), correlation = rep(0, 3), b = matrix(0, nrow(people), 3))
  loadNamespace("Matrix")
  for (run in 1:3) {
    taping <- cpu_seconds(model <- TMB::MakeADFun(data, start, random = "b", DLL = "stein_fojo", silent = TRUE))
    search <- cpu_seconds(fit <- nlminb(model$par, model$fn, model$gr))
    errors <- cpu_seconds(report <- TMB::sdreport(model))
    cat("Taping:", taping, "s; search:", search, "s; standard errors:", errors, "s\n")
  }
  cat("Log-likelihood", -fit$objective, "with", fit$message, "\n")
  print(summary(report, "fixed"), digits = 4)
}

by_stan <- function() {
  headers <- if (dir.exists(system.file("include/boost", package = "BH"))) NULL else "/usr/include"
  compiling <- cpu_seconds(model <- rstan::stan_model("tests/benchmarks/stein_fojo.stan", boost_lib = headers))
  start <- list(log_lambda = -1, log_rho = 0, gamma = 0, alpha = 0, beta = c(4, 0, -0.5), sigma = 0.2,
                spread = rep(0.6, 3), correlation = diag(3), log_start = rep(4, nrow(people)),
                standard_rates = matrix(0, nrow(people), 2))
  kept <- c("log_lambda", "log_rho", "gamma", "alpha", "beta", "sigma", "spread")
  sampling <- cpu_seconds(fit <- rstan::sampling(model, c(data, subjects = nrow(people), visits = nrow(scans)),
                                                 pars = kept, chains = 1, init = list(start), seed = 1, refresh = 0))
  cat("Compiling:", compiling, "s; 1,000 draws after 1,000 of warm-up:", sampling, "s, with",
      rstan::get_num_divergent(fit), "divergences\n")
  print(posterior::summarise_draws(as.array(fit), "mean", "sd", "ess_bulk"))
}

switch(arguments[2], tmb = by_tmb(), stan = by_stan(), stop("the peer must be tmb or stan"))
