\name{summary.joint_model}
\alias{summary.joint_model}
\alias{confint.joint_model}
\alias{anova.joint_model}
\alias{residuals.joint_model}
\alias{ranef.joint_model}
\alias{ranef}
\alias{proportional_hazards_test}
\title{Estimates, tests and residuals of a joint model}
\description{
\code{print}, \code{coef}, \code{vcov}, \code{logLik}, \code{nobs}, \code{AIC}, \code{BIC} and \code{update} work too.
\code{nobs} and \code{BIC} count subjects, each with its case weight.
After \code{readRDS}, the first method that needs the data fits the model again.
}
\usage{
\method{summary}{joint_model}(object, level = 0.95, ...)
\method{confint}{joint_model}(object, parm = object$names, level = 0.95,
        method = c("wald", "profile"), ...)
\method{anova}{joint_model}(object, ...)
proportional_hazards_test(object)
\method{residuals}{joint_model}(object,
          type = c("martingale", "cox_snell", "response", "pearson", "quantile"),
          cause = NULL, marker = NULL, level = c("subject", "population"),
          seed = NULL, ...)
\method{ranef}{joint_model}(object, condVar = FALSE, ...)
}
\arguments{
\item{object}{A \code{\link{joint_model}}.}
\item{level}{Of the intervals. For a residual, whether it is from the subject's own curve or the population's.}
\item{parm}{Names or numbers of parameters.}
\item{method}{A Wald interval is formed on the log scale for \code{sigma} and the variances.}
\item{type}{The first two are of the events, and the others of a marker. Quantile residuals serve every family.}
\item{cause}{Without one, the residuals are of an event of any cause.}
\item{marker}{Its name, if there are several.}
\item{seed}{For quantile residuals, which otherwise use R's generator. With a seed, Cox--Snell residuals are draws from
  each subject's posterior in place of its mean, and under the true model a censored sample of unit exponentials.}
\item{condVar}{Whether to add each subject's posterior covariance, as the attribute \code{postVar}.}
\item{...}{For \code{anova}, other fits to the same data, which must be nested.}
}
\value{
\code{summary} has the matrices \code{coefficients} and \code{hazard_ratios}. \code{anova} gives likelihood-ratio tests
of several fits, or a Wald test of each term of one. \code{proportional_hazards_test} gives a score test of each term
times time. \code{residuals} has a value for each subject, or for each row of the visits, with \code{NA} where the
marker was not measured or the visit was left out. \code{ranef} has the posterior means, with a row for each subject.
}
\examples{
visits <- transform(pbcseq, year = day / 365.25, years = futime / 365.25)
patients <- visits[!duplicated(visits$id), ]
fit <- joint_model(Surv(years, status == 2) ~ trt, log(bili) ~ year + (year | id),
                   subjects = patients, visits = visits, time = "year")
summary(fit)
anova(fit, update(fit, links = c("value", "slope")))
head(ranef(fit))
}
