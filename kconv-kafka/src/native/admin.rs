//! The admin requests about groups, ACLs and single settings of topics.
//!
//! librdkafka copies the arguments of each request, and an answer owns all that
//! its accessors give. Whatever is read here is copied before the answer is freed.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::marker::PhantomData;
use std::ptr;

use rdkafka::bindings::{
    self as c, rd_kafka_AclOperation_t as NativeOperation,
    rd_kafka_AclPermissionType_t as NativePermission, rd_kafka_AlterConfigOpType_t as Alteration,
    rd_kafka_ResourcePatternType_t::RD_KAFKA_RESOURCE_PATTERN_LITERAL as LITERAL,
    rd_kafka_ResourceType_t::RD_KAFKA_RESOURCE_TOPIC as TOPIC, rd_kafka_admin_op_t as Operation,
};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{Offset, TopicPartitionList};

use super::{Owned, answer, items, options, succeeded};
use crate::errors::Health;
use crate::{
    AclOperation, AclPermission, CommittedOffset, CommittedOffsets, REQUEST_TIMEOUT, TopicAcl,
};

#[rustfmt::skip]
const OPERATIONS: [(AclOperation, NativeOperation); 9] = [
    (AclOperation::All, NativeOperation::RD_KAFKA_ACL_OPERATION_ALL),
    (AclOperation::Read, NativeOperation::RD_KAFKA_ACL_OPERATION_READ),
    (AclOperation::Write, NativeOperation::RD_KAFKA_ACL_OPERATION_WRITE),
    (AclOperation::Create, NativeOperation::RD_KAFKA_ACL_OPERATION_CREATE),
    (AclOperation::Delete, NativeOperation::RD_KAFKA_ACL_OPERATION_DELETE),
    (AclOperation::Alter, NativeOperation::RD_KAFKA_ACL_OPERATION_ALTER),
    (AclOperation::Describe, NativeOperation::RD_KAFKA_ACL_OPERATION_DESCRIBE),
    (AclOperation::DescribeConfigs, NativeOperation::RD_KAFKA_ACL_OPERATION_DESCRIBE_CONFIGS),
    (AclOperation::AlterConfigs, NativeOperation::RD_KAFKA_ACL_OPERATION_ALTER_CONFIGS),
];

pub(crate) type Client = rdkafka::client::Client<Health>;
pub(crate) type Answer<T> = Result<T, Code>;
type Event = *mut c::rd_kafka_event_t;
type Options = *const c::rd_kafka_AdminOptions_t;
type Queue = *mut c::rd_kafka_queue_t;

/// A request that was sent. Several can be on their way at once.
pub(crate) struct Request<'a, T> {
    answers: Owned<c::rd_kafka_queue_t>,
    /// Takes only an answer of this request's type that has no error.
    read: unsafe fn(Event) -> Answer<T>,
    /// A queue must be dropped before its client.
    client: PhantomData<&'a Client>,
}

impl<'a, T> Request<'a, T> {
    /// # Safety
    ///
    /// `send` must make one request of the type that `read` takes.
    unsafe fn send(
        client: &'a Client,
        operation: Operation,
        read: unsafe fn(Event) -> Answer<T>,
        send: impl FnOnce(*mut c::rd_kafka_t, Options, Queue),
    ) -> Self {
        let client = client.native_ptr();
        // SAFETY: the client is borrowed for as long as the queue lives.
        let (answers, options) = unsafe {
            let answers = Owned(c::rd_kafka_queue_new(client), c::rd_kafka_queue_destroy);
            (answers, options(client, operation, REQUEST_TIMEOUT))
        };
        send(client, options.0, answers.0);
        Self {
            answers,
            read,
            client: PhantomData,
        }
    }

    /// It blocks.
    pub(crate) fn wait(self) -> Answer<T> {
        let event = answer(&self.answers, REQUEST_TIMEOUT * 2);
        let event = event.unwrap_or(Err(Code::OperationTimedOut))?;
        // SAFETY: only this request answers into the queue, and the answer has no error.
        unsafe { (self.read)(event.0) }
    }
}

/// Asks every broker for its consumer groups, of either protocol.
pub(crate) fn list_groups(client: &Client) -> Request<'_, Vec<String>> {
    let operation = Operation::RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPS;
    // SAFETY: the request and the reader are of one type.
    unsafe {
        Request::send(client, operation, read_groups, |client, options, queue| {
            c::rd_kafka_ListConsumerGroups(client, options, queue);
        })
    }
}

/// The consumer must have a `group.id`, which may be another's. If a broker answers that it is not
/// the coordinator, librdkafka 2.16 tells the client's own group, and crashes if there is none.
pub(crate) fn list_offsets<'a>(
    consumer: &'a BaseConsumer<Health>,
    group: &str,
) -> Answer<Request<'a, CommittedOffsets>> {
    let client = consumer.client();
    let operation = Operation::RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS;
    let group = c_text(group)?;
    // SAFETY: the request and the reader are of one type. A null list means all partitions.
    unsafe {
        let asked = c::rd_kafka_ListConsumerGroupOffsets_new(group.as_ptr(), ptr::null());
        let asked = owned(asked, c::rd_kafka_ListConsumerGroupOffsets_destroy)?;
        let send = |client, options, queue| {
            c::rd_kafka_ListConsumerGroupOffsets(client, [asked.0].as_mut_ptr(), 1, options, queue);
        };
        Ok(Request::send(client, operation, read_listed_offsets, send))
    }
}

pub(crate) fn alter_offsets<'a>(
    client: &'a Client,
    group: &str,
    offsets: &CommittedOffsets,
) -> Answer<Request<'a, ()>> {
    let operation = Operation::RD_KAFKA_ADMIN_OP_ALTERCONSUMERGROUPOFFSETS;
    let (group, mut list) = (c_text(group)?, TopicPartitionList::new());
    for ((topic, partition), committed) in offsets {
        // `rdkafka` panics at a NUL.
        c_text(topic)?;
        let mut entry = list.add_partition(topic, *partition);
        let offset = Offset::Offset(committed.offset);
        entry.set_offset(offset).or(Err(Code::InvalidArgument))?;
        if !committed.metadata.is_empty() {
            entry.set_metadata(&committed.metadata);
        }
    }
    // SAFETY: the request and the reader are of one type.
    unsafe {
        let asked = c::rd_kafka_AlterConsumerGroupOffsets_new(group.as_ptr(), list.ptr());
        let asked = owned(asked, c::rd_kafka_AlterConsumerGroupOffsets_destroy)?;
        let send = |client, options, queue| {
            let asked = &mut [asked.0];
            c::rd_kafka_AlterConsumerGroupOffsets(client, asked.as_mut_ptr(), 1, options, queue);
        };
        Ok(Request::send(client, operation, read_altered_offsets, send))
    }
}

/// Sets a topic's settings, and removes those that are given `None`. The answer
/// is the broker's reason if it refuses.
pub(crate) fn alter_settings<'a>(
    client: &'a Client,
    topic: &str,
    changes: &BTreeMap<String, Option<String>>,
) -> Answer<Request<'a, Option<(Code, String)>>> {
    let operation = Operation::RD_KAFKA_ADMIN_OP_INCREMENTALALTERCONFIGS;
    let topic = c_text(topic)?;
    // SAFETY: the request and the reader are of one type. A value may be null if it is to be
    // removed, and an error that is returned is ours to free.
    unsafe {
        let resource = c::rd_kafka_ConfigResource_new(TOPIC, topic.as_ptr());
        let resource = owned(resource, c::rd_kafka_ConfigResource_destroy)?;
        for (name, value) in changes {
            let (name, value) = (c_text(name)?, value.as_deref().map(c_text).transpose()?);
            let (alteration, value) = match &value {
                Some(it) => (Alteration::RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET, it.as_ptr()),
                None => (
                    Alteration::RD_KAFKA_ALTER_CONFIG_OP_TYPE_DELETE,
                    ptr::null(),
                ),
            };
            let add = c::rd_kafka_ConfigResource_add_incremental_config;
            let error = add(resource.0, name.as_ptr(), alteration, value);
            if let Ok(error) = owned(error, c::rd_kafka_error_destroy) {
                return Err(c::rd_kafka_error_code(error.0).into());
            }
        }
        let send = |client, options, queue| {
            let resources = &mut [resource.0];
            c::rd_kafka_IncrementalAlterConfigs(client, resources.as_mut_ptr(), 1, options, queue);
        };
        Ok(Request::send(client, operation, read_refusal, send))
    }
}

/// Asks for the literal ACLs of all topics.
pub(crate) fn describe_acls(client: &Client) -> Answer<Request<'_, Vec<TopicAcl>>> {
    let operation = Operation::RD_KAFKA_ADMIN_OP_DESCRIBEACLS;
    // SAFETY: the request and the reader are of one type. A null text matches any, and the text
    // of an error has no room, so none is written.
    unsafe {
        let filter = c::rd_kafka_AclBindingFilter_new(
            TOPIC,
            ptr::null(),
            LITERAL,
            ptr::null(),
            ptr::null(),
            NativeOperation::RD_KAFKA_ACL_OPERATION_ANY,
            NativePermission::RD_KAFKA_ACL_PERMISSION_TYPE_ANY,
            ptr::null_mut(),
            0,
        );
        let filter = owned(filter, c::rd_kafka_AclBinding_destroy)?;
        let send = |client, options, queue| {
            c::rd_kafka_DescribeAcls(client, filter.0, options, queue);
        };
        Ok(Request::send(client, operation, read_acls, send))
    }
}

pub(crate) fn create_acls<'a>(client: &'a Client, acls: &[TopicAcl]) -> Answer<Request<'a, ()>> {
    let operation = Operation::RD_KAFKA_ADMIN_OP_CREATEACLS;
    let bindings = acls.iter().map(binding).collect::<Answer<Vec<_>>>()?;
    let mut pointers = Vec::from_iter(bindings.iter().map(|it| it.0));
    // SAFETY: the request and the reader are of one type, and `bindings` outlives the call.
    unsafe {
        let send = |client, options, queue| {
            c::rd_kafka_CreateAcls(client, pointers.as_mut_ptr(), acls.len(), options, queue);
        };
        Ok(Request::send(client, operation, read_created_acls, send))
    }
}

fn binding(acl: &TopicAcl) -> Answer<Owned<c::rd_kafka_AclBinding_t>> {
    let (topic, principal) = (c_text(&acl.topic)?, c_text(&acl.principal)?);
    let host = c_text(&acl.host)?;
    let operation = OPERATIONS.iter().find(|it| it.0 == acl.operation);
    let permission = match acl.permission {
        AclPermission::Allow => NativePermission::RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW,
        AclPermission::Deny => NativePermission::RD_KAFKA_ACL_PERMISSION_TYPE_DENY,
    };
    // SAFETY: the texts outlive the call. The text of an error has no room, so none is written.
    unsafe {
        let binding = c::rd_kafka_AclBinding_new(
            TOPIC,
            topic.as_ptr(),
            LITERAL,
            principal.as_ptr(),
            host.as_ptr(),
            operation.ok_or(Code::InvalidArgument)?.1,
            permission,
            ptr::null_mut(),
            0,
        );
        owned(binding, c::rd_kafka_AclBinding_destroy)
    }
}

unsafe fn read_groups(event: Event) -> Answer<Vec<String>> {
    // SAFETY: the event is the answer to this type of request.
    unsafe {
        let result = c::rd_kafka_event_ListConsumerGroups_result(event);
        // The list lacks the groups of a broker that has failed.
        for &error in listed(result, c::rd_kafka_ListConsumerGroups_result_errors) {
            succeeded(c::rd_kafka_error_code(error))?;
        }
        let groups = listed(result, c::rd_kafka_ListConsumerGroups_result_valid).iter();
        let names = groups.map(|&it| text(c::rd_kafka_ConsumerGroupListing_group_id(it)));
        Ok(names.collect())
    }
}

unsafe fn read_listed_offsets(event: Event) -> Answer<CommittedOffsets> {
    // SAFETY: the event is the answer to this type of request.
    unsafe {
        let result = c::rd_kafka_event_ListConsumerGroupOffsets_result(event);
        let groups = c::rd_kafka_ListConsumerGroupOffsets_result_groups;
        offsets_of(listed(result, groups))
    }
}

unsafe fn read_altered_offsets(event: Event) -> Answer<()> {
    // SAFETY: the event is the answer to this type of request.
    unsafe {
        let result = c::rd_kafka_event_AlterConsumerGroupOffsets_result(event);
        let groups = c::rd_kafka_AlterConsumerGroupOffsets_result_groups;
        offsets_of(listed(result, groups)).map(drop)
    }
}

unsafe fn read_refusal(event: Event) -> Answer<Option<(Code, String)>> {
    // SAFETY: the event is the answer to this type of request.
    unsafe {
        let result = c::rd_kafka_event_IncrementalAlterConfigs_result(event);
        let resources = listed(result, c::rd_kafka_IncrementalAlterConfigs_result_resources);
        Ok(resources.iter().find_map(|&it| {
            let code = succeeded(c::rd_kafka_ConfigResource_error(it)).err()?;
            Some((code, text(c::rd_kafka_ConfigResource_error_string(it))))
        }))
    }
}

unsafe fn read_acls(event: Event) -> Answer<Vec<TopicAcl>> {
    // SAFETY: the event is the answer to this type of request. librdkafka turns an operation or a
    // permission that it does not know into `UNKNOWN`, so each is a value of its enum.
    unsafe {
        let result = c::rd_kafka_event_DescribeAcls_result(event);
        let bindings = listed(result, c::rd_kafka_DescribeAcls_result_acls).iter();
        let acls = bindings.filter_map(|&acl| {
            let operation = c::rd_kafka_AclBinding_operation(acl);
            Some(TopicAcl {
                topic: text(c::rd_kafka_AclBinding_name(acl)),
                principal: text(c::rd_kafka_AclBinding_principal(acl)),
                host: text(c::rd_kafka_AclBinding_host(acl)),
                // Kafka stores other operations too, which mean nothing for a topic.
                operation: OPERATIONS.iter().find(|it| it.1 == operation)?.0,
                permission: match c::rd_kafka_AclBinding_permission_type(acl) {
                    NativePermission::RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW => AclPermission::Allow,
                    _ => AclPermission::Deny,
                },
            })
        });
        Ok(acls.collect())
    }
}

unsafe fn read_created_acls(event: Event) -> Answer<()> {
    // SAFETY: the event is the answer to this type of request, and a null error has the code 0.
    unsafe {
        let result = c::rd_kafka_event_CreateAcls_result(event);
        let mut results = listed(result, c::rd_kafka_CreateAcls_result_acls).iter();
        results
            .try_for_each(|&it| succeeded(c::rd_kafka_error_code(c::rd_kafka_acl_result_error(it))))
    }
}

/// # Safety
///
/// The answer that owns `groups` must be alive.
unsafe fn offsets_of(groups: &[*const c::rd_kafka_group_result_t]) -> Answer<CommittedOffsets> {
    let mut offsets = CommittedOffsets::new();
    for &group in groups {
        // SAFETY: a null error has the code 0, and the list may be null. Metadata has
        // `metadata_size` bytes.
        unsafe {
            let error = c::rd_kafka_group_result_error(group);
            succeeded(c::rd_kafka_error_code(error))?;
            let list = c::rd_kafka_group_result_partitions(group).as_ref();
            for entry in list.map_or(&[][..], |it| items(it.elems, it.cnt as usize)) {
                succeeded(entry.err)?;
                let metadata = items(entry.metadata.cast::<u8>(), entry.metadata_size);
                let offset = CommittedOffset::new(entry.offset, String::from_utf8_lossy(metadata));
                offsets.insert((text(entry.topic), entry.partition), offset);
            }
        }
    }
    offsets.retain(|_, it| it.offset >= 0);
    Ok(offsets)
}

/// The array that an accessor gives with its length.
///
/// # Safety
///
/// The accessor must be for this result, which must outlive the slice.
unsafe fn listed<'a, R, T>(
    result: *const R,
    accessor: unsafe extern "C" fn(*const R, *mut usize) -> *mut T,
) -> &'a [T] {
    let mut count = 0;
    // SAFETY: as the caller has promised.
    unsafe {
        let first = accessor(result, &mut count);
        items(first, count)
    }
}

/// # Safety
///
/// Unless it is null, it must end in a NUL.
unsafe fn text(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: as the caller has promised.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_string_lossy().into_owned()
}

/// A constructor gives null for arguments that it does not take.
///
/// # Safety
///
/// The object must have no other owner, and `free` must be for its type.
unsafe fn owned<T>(object: *mut T, free: unsafe extern "C" fn(*mut T)) -> Answer<Owned<T>> {
    match object.is_null() {
        true => Err(Code::InvalidArgument),
        false => Ok(Owned(object, free)),
    }
}

fn c_text(text: &str) -> Answer<CString> {
    CString::new(text).or(Err(Code::InvalidArgument))
}
