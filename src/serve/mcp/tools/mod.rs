//! The door for models. Each answer is a text that ends in the next step, and the same as JSON.

mod budget;
mod check_edit;
mod decision;
mod receipts;
mod reply;
mod status;
mod writes;

use rmcp::model::CallToolResult;

pub use decision::SeenComments;
pub use writes::recorded;

use super::call::Call;
use crate::api::coerce::Arguments;
use crate::api::tools::Tool;
use crate::serve::problem::Problem;

pub async fn answer(tool: Tool, call: Result<Call, Problem>, arguments: Arguments) -> CallToolResult {
    let result = async {
        let call = &call?;
        match tool {
            Tool::ProposeChange => writes::propose(call, arguments).await,
            Tool::AwaitDecision => decision::wait(call, arguments.parse()?).await,
            Tool::Reply => writes::reply(call, arguments.parse()?).await,
            Tool::GetReceipt => receipts::get_receipt(call, arguments.parse()?).await,
            Tool::RecordChange => writes::record(call, arguments.parse()?).await,
            Tool::ReportFailure => writes::report_failure(call, arguments.parse()?).await,
            Tool::WithdrawProposal => writes::withdraw(call, arguments.parse()?).await,
            Tool::Status => status::report(call).await,
            Tool::CheckEdit => check_edit::check(call, arguments.parse()?).await,
        }
    };
    result.await.unwrap_or_else(|problem| refuse(tool, &problem))
}

pub fn refuse(tool: Tool, problem: &Problem) -> CallToolResult {
    if tool == Tool::CheckEdit { check_edit::unchecked(problem) } else { reply::refusal(problem) }
}
