\name{sample_posterior}
\alias{sample_posterior}
\alias{prior}
\alias{leave_one_out}
\title{The posterior of a joint model}
\description{Draws the parameters from their posterior, with the random effects integrated out.}
\usage{
sample_posterior(object, priors = list(), draws = 4000, chains = 4, seed = NULL,
                 threads = 1, accept_unconverged = FALSE)
prior(kind, ...)
leave_one_out(posterior)
}
\arguments{
\item{object}{A \code{\link{joint_model}}, for its model and its data. It need not have converged.}
\item{priors}{A list of \code{prior}, each named by a parameter. In a name, \code{*} stands for any text, and
  \code{cor} for the random effects' correlations. The others have weak defaults, which \code{print} shows.}
\item{draws}{Over all chains, after warm-up.}
\item{chains}{It must divide \code{draws}.}
\item{seed}{Without one, R's generator is used.}
\item{threads}{The draws are the same on any number.}
\item{accept_unconverged}{Whether to give the draws of chains that failed their diagnostics.}
\item{kind, ...}{\code{"normal"} with a mean and an SD; \code{"student_t"} with degrees of freedom, a location and a
  scale; \code{"half_student_t"} with degrees of freedom and a scale; \code{"lkj"} with a shape; or
  \code{"half_normal"}, \code{"ridge"} or \code{"horseshoe"} with a scale.}
\item{posterior}{A result of \code{sample_posterior}.}
}
\value{
A \code{joint_posterior}, with methods for \code{print}, \code{summary}, \code{coef}, \code{as.matrix}, \code{as.array}
and \code{\link[=predict.joint_model]{predict}}. The array is by iteration, chain and parameter, as the package
\pkg{posterior} takes it. Chains that did not converge give a warning, and no draws. After \code{readRDS} the draws are
still there; the first other method samples again, from the same seed.

\code{leave_one_out} leaves out each subject in turn, by Pareto-smoothed importance sampling. It gives \code{elpd} and its
\code{se}, \code{effective_parameters}, each subject's \code{pointwise} part and \code{pareto_k}, and the ids that are
\code{unreliable}. A case weight counts as that many subjects, of which one is left out.
}
\examples{
visits <- transform(pbcseq, year = day / 365.25, years = futime / 365.25)
patients <- visits[!duplicated(visits$id), ]
fit <- joint_model(Surv(years, status == 2) ~ trt, log(bili) ~ year + (year | id),
                   subjects = patients, visits = visits, time = "year")
sample_posterior(fit, list(alpha = prior("normal", 0, 2)), draws = 1000, chains = 2, seed = 1)
}
