// What can be done to a connector with one button.

import { connectorPath, messageOf, send } from "./api.js";
import { confirmed, showFailure, showSuccess } from "./dialogs.js";
import { refreshNow } from "./poll.js";
import { isHalted } from "./summary.js";

/** @import { Icon } from "./dom.js" */
/** @import { Summary } from "./summary.js" */

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {string} done
 * @property {Icon} icon
 * @property {"POST" | "PUT" | "DELETE"} method
 * @property {string} path What follows the connector's own.
 */

/** @satisfies {Record<string, Action>} */
export const ACTIONS = {
  pause: {
    label: "Pause",
    done: "Paused",
    icon: "pause",
    method: "PUT",
    path: "/pause",
  },
  resume: {
    label: "Resume",
    done: "Resumed",
    icon: "resume",
    method: "PUT",
    path: "/resume",
  },
  stop: {
    label: "Stop",
    done: "Stopped",
    icon: "stop",
    method: "PUT",
    path: "/stop",
  },
  restart: {
    label: "Restart",
    done: "Restarted",
    icon: "restart",
    method: "POST",
    path: "/restart?includeTasks=true",
  },
  delete: {
    label: "Delete",
    done: "Deleted",
    icon: "delete",
    method: "DELETE",
    path: "",
  },
};

/** @param {Summary} summary */
export function pauseOrResume(summary) {
  return isHalted(summary) ? ACTIONS.resume : ACTIONS.pause;
}

/**
 * @param {number} task
 * @returns {Action}
 */
export function restartOfTask(task) {
  return {
    ...ACTIONS.restart,
    label: `Restart task ${task} of`,
    done: `Restarted task ${task} of`,
    path: `/tasks/${task}/restart`,
  };
}

/**
 * Does it, and says whether it has worked.
 *
 * @param {Action} action
 * @param {string} name
 */
export async function perform(action, name) {
  try {
    await send(action.method, connectorPath(name) + action.path);
    showSuccess(`${action.done} ${name}`);
    return true;
  } catch (error) {
    const verb = action.label.toLowerCase();
    showFailure(`Could not ${verb} ${name}: ${messageOf(error)}`);
    return false;
  } finally {
    refreshNow();
  }
}

/** @param {string} name */
export async function deleteAfterAsking(name) {
  const isSure = await confirmed({
    title: `Delete ${name}?`,
    text: "Its tasks stop and its settings are lost. Its topics and its offsets stay.",
    action: "Delete",
  });
  if (isSure && (await perform(ACTIONS.delete, name))) location.hash = "#/";
}
